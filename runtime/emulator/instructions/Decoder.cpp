#include "runtime/emulator/instructions/Decoder.h"

#include <numeric>

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Kind = PtxOperand::Kind;

std::uint64_t bitsOf(const PtxOperand &number, ValueType type) {
  if (type.kind == ValueType::Kind::Predicate)
    return number.bits != 0 ? 1 : 0;
  if (number.kind == Kind::Double && !type.isWide())
    return toWord(static_cast<float>(fromWord<double>(number.bits)));
  if (number.kind == Kind::Single && type.isWide() && type.isFloat())
    return toWord(static_cast<double>(fromWord<float>(number.bits)));
  return type.isWide() ? number.bits : number.bits & UINT32_MAX;
}

} // namespace

Decoder::Decoder(Symbols &symbols, const PtxFunction &function, const PtxStatement &statement)
    : symbols(symbols), function(function), statement(statement), words(wordsOf(statement.opcode)),
      firstStep(symbols.code.steps.size()) {
  symbols.beginStatement();
  check(!words.empty());
  if (statement.guard.name.empty())
    return;
  const Symbols::Symbol symbol = symbolOf(statement.guard);
  check(!symbol.space && !symbol.slot.isWide);
  guard = symbol.slot;
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::find(words.begin() + 1, words.end(), modifier);
  if (found == words.end())
    return false;
  words.erase(found);
  return true;
}

std::optional<std::size_t> Decoder::takeOneOf(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view &modifier : modifiers)
    if (take(modifier))
      return &modifier - modifiers.begin();
  return std::nullopt;
}

std::optional<std::string> Decoder::takeStartingWith(std::string_view prefix) {
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (word->starts_with(prefix)) {
      std::string rest = word->substr(prefix.size());
      words.erase(word);
      return rest;
    }
  }
  return std::nullopt;
}

void Decoder::require(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers)
    check(take(modifier));
}

ValueType Decoder::takeType() {
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (const std::optional<ValueType> type = ValueType::named(*word)) {
      words.erase(word);
      return *type;
    }
  }
  throw UnknownStatement();
}

StateSpace Decoder::takeSpace() {
  if (takeOneOf({"global", "const"}))
    return StateSpace::Global;
  if (takeOneOf({"shared", "shared::cta"}))
    return StateSpace::Shared;
  if (takeOneOf({"param", "param::entry", "param::func"}))
    return StateSpace::Parameter;
  return take("local") ? StateSpace::Local : StateSpace::Generic;
}

std::optional<int> Decoder::takeRounding(const std::string &suffix) {
  for (const auto &[word, mode] : {std::pair("rn", FE_TONEAREST),
                                   {"rz", FE_TOWARDZERO},
                                   {"rm", FE_DOWNWARD},
                                   {"rp", FE_UPWARD}})
    if (take(word + suffix))
      return mode;
  return std::nullopt;
}

const PtxOperand &Decoder::operand(std::size_t index) const {
  check(index < operandCount());
  return statement.operands[index];
}

std::span<const PtxOperand> Decoder::elementsOf(std::size_t index) const {
  const PtxOperand &whole = operand(index);
  return whole.kind == Kind::List ? std::span(whole.parts) : std::span(&whole, 1);
}

std::uint64_t Decoder::integerAt(std::size_t index) const {
  check(operand(index).kind == Kind::Integer);
  return operand(index).bits;
}

Symbols::Symbol Decoder::symbolOf(const PtxOperand &operand) {
  check(operand.kind == Kind::Name);
  return symbols.find(operand.name, function, statement.scope);
}

Slot Decoder::addressOf(const Symbols::Symbol &symbol, std::uint64_t offset, bool isWide) {
  const Slot address = constant(symbol.address + offset, isWide);
  if (symbol.space != StateSpace::Shared || symbols.code.clusterSize == 1)
    return address;
  return withWidth(apply([](std::uint32_t a, std::uint32_t b) { return a + b; }, address,
                         symbols.special(SpecialRegister::Kind::SharedBase)),
                   isWide);
}

Slot Decoder::source(const PtxOperand &operand, ValueType type) {
  if (operand.kind == Kind::Integer || operand.kind == Kind::Single || operand.kind == Kind::Double)
    return constant(bitsOf(operand, type), type.isWide());
  const Symbols::Symbol symbol = symbolOf(operand);
  if (symbol.space)
    return addressOf(symbol, operand.bits, type.isWide());
  symbols.code.statements.back().reads.push_back(symbol.slot);
  Slot value = symbol.slot;
  if (operand.bits != 0)
    value = apply([](std::uint64_t a, std::uint64_t b) { return a + b; }, value,
                  constant(operand.bits, true));
  return operand.isNegated ? apply([](bool holds) { return !holds; }, value)
                           : withWidth(value, type.isWide());
}

Slots Decoder::sources(std::size_t index, ValueType type) {
  Slots slots;
  for (const PtxOperand &element : elementsOf(index))
    slots.push_back(source(element, type));
  return slots;
}

Slot Decoder::target(const PtxOperand &operand) {
  if (operand.name == "_")
    return symbols.temporary(true);
  const Symbols::Symbol symbol = symbolOf(operand);
  check(!symbol.space);
  symbols.code.statements.back().writes.push_back(symbol.slot);
  return symbol.slot;
}

Slots Decoder::targets(std::size_t index) {
  Slots slots;
  for (const PtxOperand &element : elementsOf(index))
    slots.push_back(target(element));
  return slots;
}

MemoryOperand Decoder::address(std::size_t index, StateSpace space) {
  check(operand(index).kind == Kind::Address && !operand(index).parts.empty());
  const PtxOperand &place = operand(index).parts.front();
  if (place.kind == Kind::Integer)
    return {space, constant(0), place.bits};
  const Symbols::Symbol symbol = symbolOf(place);
  return symbol.space ? MemoryOperand{*symbol.space, addressOf(symbol, 0, true), place.bits}
                      : MemoryOperand{space, symbol.slot, place.bits};
}

void Decoder::noteAccess(StateSpace space, std::size_t bytes) {
  Code &code = symbols.code;
  if (space <= StateSpace::Global)
    code.globalGranule = std::gcd(code.globalGranule, bytes);
  if (space == StateSpace::Generic || space == StateSpace::Shared)
    code.sharedGranule = std::gcd(code.sharedGranule, bytes);
}

Step &Decoder::addStep(Step::Kind kind) {
  std::vector<Step> &steps = symbols.code.steps;
  steps.push_back({.kind = kind,
                   .isGuardNegated = statement.guard.isNegated,
                   .startsStatement = steps.size() == firstStep,
                   .guard = guard,
                   .statement = static_cast<std::uint32_t>(site())});
  return steps.back();
}

Slot Decoder::compute(LaneFunction run, bool isResultWide, std::span<const Slot> slots,
                      std::span<const bool> areWide) {
  std::array<Slot, 4> fitted;
  for (std::size_t i = 0; i < slots.size(); ++i)
    fitted.at(i) = withWidth(slots[i], areWide[i]);
  Step &step = addStep(Step::Kind::Compute);
  step.compute = run;
  step.sources = fitted;
  return step.result = symbols.temporary(isResultWide);
}

Slot Decoder::rounded(Slot result, int mode) {
  symbols.code.steps.back().rounding = mode;
  return result;
}

Slot Decoder::withWidth(Slot value, bool isWide, bool isSigned) {
  if (value.isWide == isWide)
    return value;
  if (!isWide)
    return apply([](std::uint64_t a) { return static_cast<std::uint32_t>(a); }, value);
  return isSigned ? apply([](std::int32_t a) { return std::int64_t{a}; }, value)
                  : apply([](std::uint32_t a) { return std::uint64_t{a}; }, value);
}

void Decoder::copy(Slot to, Slot value) {
  std::vector<Step> &steps = symbols.code.steps;
  if (value.isWide != to.isWide || steps.size() == firstStep || !symbols.isTemporary(value) ||
      steps.back().kind != Step::Kind::Compute || steps.back().result != value) {
    if (to.isWide)
      apply([](std::uint64_t a) { return a; }, value);
    else
      apply([](std::uint32_t a) { return a; }, value);
  }
  steps.back().result = to;
}

void Decoder::assign(const PtxOperand &operand, Slot value, bool isSigned) {
  const Slot to = target(operand);
  copy(to, withWidth(value, to.isWide, isSigned));
}

} // namespace tiletune::inline runtime_emulator_instructions
