#include "runtime/emulator/instructions/DecodeKernel.h"

#include "core/Text.h"
#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Faults.h"

#include <set>

namespace tiletune::inline runtime_emulator_instructions {
namespace {

constexpr std::size_t mostCallDepth = 64;
constexpr std::uint64_t mostClusterSize = 16;

void decodeArithmetic(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  if (type.isFloat())
    decodeFloatArithmetic(decoder, type);
  else
    decodeIntegerArithmetic(decoder, type);
}

void decodeCopy(Decoder &decoder) {
  decoder.require({"async"});
  if (decoder.take("bulk"))
    decodeTensorCopy(decoder);
  else
    decodeAsyncCopy(decoder);
}

InstructionTable makeTable() {
  InstructionTable table = {{"cvt", decodeConversion}, {"cp", decodeCopy}, {"wgmma", decodeWgmma}};
  for (const std::string &name :
       wordsOf("abs.add.addc.and.copysign.cos.div.ex2.fma.lg2.mad.madc.max.min.mul.neg.not.or.rcp."
               "rem.rsqrt.shl.shr.sin.sqrt.sub.subc.tanh.xor"))
    table[name] = decodeArithmetic;
  for (const auto add : {addBarriers, addBitFields, addComparisons, addControlFlow, addMatrices,
                         addMbarriers, addMemoryAccesses, addMoves, addWarpExchanges})
    add(table);
  return table;
}

void decodeStatement(Symbols &symbols, const PtxFunction &function, const PtxStatement &statement) {
  static const InstructionTable table = makeTable();
  Code &code = symbols.code;
  code.statements.push_back({abbreviate(printable(statement.opcode), 200)});
  const std::size_t firstStep = code.steps.size();
  try {
    Decoder decoder(symbols, function, statement);
    const auto found = table.find(decoder.name());
    Decoder::check(found != table.end());
    found->second(decoder);
    decoder.requireAllTaken();
  } catch (const UnknownStatement &unknown) {
    // A call has labelled the step that it returns to.
    if (statement.opcode.starts_with("call"))
      for (std::uint32_t &step : code.labels)
        step = std::min<std::size_t>(step, firstStep);
    code.steps.resize(firstStep);
    const std::string what = unknown.detail.empty() ? code.statements.back().opcode
                                                    : abbreviate(printable(unknown.detail), 200);
    code.steps.push_back({.kind = Step::Kind::Act,
                          .statement = static_cast<std::uint32_t>(code.statements.size() - 1),
                          .action = [what](Warp &, LaneMask) -> bool { failForLackOf(what); }});
  }
}

/// A function comes before its callers, so that the lanes which call it catch up with the others.
class Layout {
public:
  explicit Layout(Symbols &symbols) : symbols(symbols) {}

  void place(const PtxFunction &function) {
    if (placed.contains(&function))
      return;
    if (!open.insert(&function).second || open.size() > mostCallDepth)
      failForLackOf("recursion");
    for (const PtxStatement &statement : function.statements)
      if (statement.opcode.starts_with("call"))
        std::ranges::for_each(statement.operands,
                              [&](const PtxOperand &callee) { place(callee.name); });
    decodeBody(function);
    open.erase(&function);
    placed.insert(&function);
  }

private:
  void place(const std::string &name) {
    const auto found = symbols.module.functions.find(name);
    if (found != symbols.module.functions.end() && !found->second.scopes.empty())
      place(found->second);
  }

  void decodeBody(const PtxFunction &function) {
    std::set<std::size_t> labelled = {0};
    for (const PtxScope &scope : function.scopes)
      for (const auto &[name, statement] : scope.labels)
        labelled.insert(statement);
    const PtxStatement end{"ret"};
    for (std::size_t i = 0; i <= function.statements.size(); ++i) {
      if (labelled.contains(i)) {
        const std::uint32_t label = symbols.labelOf(function, i);
        symbols.code.labels[label] = symbols.code.steps.size();
      }
      decodeStatement(symbols, function,
                      i < function.statements.size() ? function.statements[i] : end);
    }
  }

  Symbols &symbols;
  std::set<const PtxFunction *> open;
  std::set<const PtxFunction *> placed;
};

unsigned clusterSizeOf(const PtxFunction &kernel) {
  const auto found = kernel.directives.find("reqnctapercluster");
  if (found == kernel.directives.end())
    return 1;
  std::vector<std::uint64_t> sizes = found->second;
  sizes.resize(3, 1);
  if (sizes[0] < 1 || sizes[0] > mostClusterSize || sizes[1] != 1 || sizes[2] != 1)
    failForLackOf("clusters that do not lie along x");
  return sizes[0];
}

} // namespace

Code decodeKernel(const PtxModule &module, const PtxFunction &kernel,
                  const GlobalAddresses &globals, int capability) {
  Code code;
  code.clusterSize = clusterSizeOf(kernel);
  Symbols symbols(module, kernel, globals, capability, code);
  Layout(symbols).place(kernel);
  return code;
}

} // namespace tiletune::inline runtime_emulator_instructions
