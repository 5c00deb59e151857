#include "runtime/emulator/instructions/Symbols.h"

#include <algorithm>
#include <charconv>

namespace tiletune::inline runtime_emulator_instructions {
namespace {

constexpr Address firstSharedAddress = 1024;
/// Between variables, so that a stray access does not land in the next one.
constexpr Address sharedGapBytes = 16384;
constexpr Address mostDynamicSharedBytes = 228 << 10;
constexpr std::size_t mostLocalBytes = 512 << 10;

Address alignUp(Address address, Address alignment) {
  return (address + alignment - 1) / alignment * alignment;
}

} // namespace

Symbols::Symbols(const PtxModule &module, const PtxFunction &kernel, const GlobalAddresses &globals,
                 int capability, Code &code)
    : module(module), capability(capability), code(code), globals(globals) {
  labelOf(kernel, 0);
  Address end = 0;
  for (const PtxVariable &parameter : kernel.parameters) {
    const Address offset = alignUp(end, parameter.alignment);
    code.parameters.push_back({offset, parameter.bytes});
    known[{&parameter, 0}] = {StateSpace::Parameter, {}, offset, parameter.bytes};
    end = offset + parameter.bytes;
  }
}

Address Symbols::placeInSharedMemory(const PtxVariable &variable) {
  // All the arrays without a size name the same dynamic shared memory.
  const auto dynamic = std::ranges::find(code.sharedVariables, 0U, &Extent::bytes);
  if (variable.bytes == 0 && dynamic != code.sharedVariables.end())
    return dynamic->offset;
  const Address offset =
      sharedEnd == 0 ? firstSharedAddress : alignUp(sharedEnd + sharedGapBytes, firstSharedAddress);
  sharedEnd = offset + (variable.bytes == 0 ? mostDynamicSharedBytes : variable.bytes);
  if (sharedEnd >> rankShift != 0)
    throw UnknownStatement(variable.name);
  code.sharedVariables.push_back({offset, variable.bytes});
  return offset;
}

Symbols::Symbol Symbols::of(const PtxVariable &variable) {
  if (const auto found = known.find({&variable, 0}); found != known.end())
    return found->second;
  Symbol symbol{.bytes = variable.bytes};
  if (variable.space == "reg" && variable.bytes <= 8) {
    symbol.slot = newSlot(variable.bytes == 8);
  } else if (variable.space == "shared") {
    symbol.space = StateSpace::Shared;
    symbol.address = placeInSharedMemory(variable);
  } else if (variable.space == "local" || variable.space == "param") {
    symbol.space = StateSpace::Local;
    symbol.address = alignUp(code.localBytes, variable.alignment);
    if (symbol.address + variable.bytes > mostLocalBytes)
      throw UnknownStatement(variable.name);
    code.localBytes = symbol.address + variable.bytes;
  } else if (globals.contains(variable.name)) {
    symbol.space = StateSpace::Global;
    symbol.address = globals.at(variable.name);
  } else {
    throw UnknownStatement(variable.name);
  }
  return known[{&variable, 0}] = symbol;
}

std::optional<Symbols::Symbol> Symbols::findIn(const PtxScope &scope, const std::string &name) {
  if (const auto found = scope.variables.find(name); found != scope.variables.end())
    return of(found->second);
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto family = scope.variables.find(name.substr(0, digits) + "<");
  std::uint64_t number = UINT64_MAX;
  std::from_chars(name.data() + digits, name.data() + name.size(), number);
  if (family == scope.variables.end() || number >= family->second.registers ||
      family->second.bytes > 8)
    return std::nullopt;
  const auto [entry, isNew] = known.try_emplace({&family->second, number});
  if (isNew)
    entry->second.slot = newSlot(family->second.bytes == 8);
  return entry->second;
}

Symbols::Symbol Symbols::findSpecial(const std::string &name) {
  using enum SpecialRegister::Kind;
  static const std::map<std::string, SpecialRegister::Kind> kinds = {
      {"%tid", ThreadIndex},
      {"%ntid", BlockSize},
      {"%ctaid", BlockIndex},
      {"%nctaid", GridSize},
      {"%clusterid", ClusterIndex},
      {"%nclusterid", Clusters},
      {"%cluster_ctaid", Rank},
      {"%cluster_ctarank", Rank},
      {"%cluster_nctaid", ClusterSize},
      {"%cluster_nctarank", ClusterSize},
      {"%laneid", Lane},
      {"%warpid", Warp}};
  if (name == "WARP_SZ")
    return {.slot = constant(warpSize)};
  const std::size_t dot = std::min(name.find('.'), name.size());
  const std::size_t axis = std::string_view(".x.y.z").find(name.substr(dot));
  if (!kinds.contains(name.substr(0, dot)) || axis == std::string_view::npos)
    throw UnknownStatement(name);
  return {.slot = special(kinds.at(name.substr(0, dot)), axis / 2)};
}

Symbols::Symbol Symbols::find(const std::string &name, const PtxFunction &function,
                              std::size_t scope) {
  for (;; scope = function.scopes[scope].parent) {
    if (const std::optional<Symbol> symbol = findIn(function.scopes[scope], name))
      return *symbol;
    if (scope == 0)
      break;
  }
  for (const std::vector<PtxVariable> *list : {&function.parameters, &function.results})
    if (const auto found = std::ranges::find(*list, name, &PtxVariable::name); found != list->end())
      return of(*found);
  return module.variables.contains(name) ? of(module.variables.at(name)) : findSpecial(name);
}

std::uint32_t Symbols::newLabel() {
  code.labels.push_back(0);
  return code.labels.size() - 1;
}

std::uint32_t Symbols::labelOf(const PtxFunction &function, std::size_t statement) {
  const auto [entry, isNew] = labels.try_emplace({&function, statement});
  if (isNew)
    entry->second = newLabel();
  return entry->second;
}

std::uint32_t Symbols::findLabel(const std::string &name, const PtxFunction &function,
                                 std::size_t scope) {
  while (!function.scopes[scope].labels.contains(name)) {
    if (scope == 0)
      throw UnknownStatement(name);
    scope = function.scopes[scope].parent;
  }
  return labelOf(function, function.scopes[scope].labels.at(name));
}

Slot Symbols::returnLabelOf(const PtxFunction &function) {
  const auto [entry, isNew] = returnLabels.try_emplace(&function);
  if (isNew)
    entry->second = newSlot(false);
  return entry->second;
}

Slot Symbols::constant(std::uint64_t value, bool isWide) {
  const auto [entry, isNew] = constants.try_emplace({value, isWide});
  if (isNew)
    code.constants.emplace_back(entry->second = newSlot(isWide), value);
  return entry->second;
}

Slot Symbols::special(SpecialRegister::Kind kind, unsigned axis) {
  for (const SpecialRegister &special : code.specialRegisters)
    if (special.kind == kind && special.axis == axis)
      return special.slot;
  code.specialRegisters.push_back({kind, axis, newSlot(false)});
  return code.specialRegisters.back().slot;
}

Slot Symbols::temporary(bool isWide) {
  std::vector<Slot> &pool = temporaries[isWide ? 1 : 0];
  std::size_t &used = usedTemporaries[isWide ? 1 : 0];
  if (used == pool.size())
    pool.push_back(newSlot(isWide));
  return pool[used++];
}

bool Symbols::isTemporary(Slot slot) const {
  const std::vector<Slot> &pool = temporaries[slot.isWide ? 1 : 0];
  return std::ranges::find(pool, slot) != pool.end();
}

} // namespace tiletune::inline runtime_emulator_instructions
