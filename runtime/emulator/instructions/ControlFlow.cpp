#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Warp.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

bool trap(Warp &, LaneMask) {
  throw KernelFailure(Status::Crashed, "the kernel trapped, or an assertion failed");
}

void decodeBranch(Decoder &decoder) {
  decoder.take("uni");
  const std::uint32_t label =
      decoder.symbols.findLabel(decoder.operand(0).name, decoder.function, decoder.statement.scope);
  decoder.addStep(Step::Kind::Jump).label = label;
}

void decodeSwitch(Decoder &decoder) {
  decoder.require({"idx"});
  decoder.take("uni");
  const auto &lists = decoder.function.scopes[decoder.statement.scope].branchTargets;
  Decoder::check(lists.contains(decoder.operand(1).name));
  std::vector<std::uint32_t> labels;
  for (const PtxOperand &target : lists.at(decoder.operand(1).name))
    labels.push_back(
        decoder.symbols.findLabel(target.name, decoder.function, decoder.statement.scope));
  const Slot choice = decoder.source(0, wordType);
  const Slot label = decoder.symbols.temporary(false);
  decoder.act([=](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) {
      const std::uint64_t index = warp.registers.get(choice, lane);
      if (index >= labels.size())
        trap(warp, lanes);
      warp.registers.set(label, lane, labels[index]);
    });
    return true;
  });
  decoder.addStep(Step::Kind::JumpIndirect).sources[0] = label;
}

void decodeReturn(Decoder &decoder) {
  decoder.take("uni");
  if (decoder.function.isKernel || decoder.name() == "exit")
    decoder.addStep(Step::Kind::Exit);
  else
    decoder.addStep(Step::Kind::JumpIndirect).sources[0] =
        decoder.symbols.returnLabelOf(decoder.function);
}

/// The parameters of a call are in local memory, on both sides.
void pass(Decoder &decoder, std::span<const PtxOperand> ours, std::span<const PtxVariable> theirs,
          bool isResult) {
  Decoder::check(ours.size() == theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    Symbols::Symbol from =
        decoder.symbols.find(ours[i].name, decoder.function, decoder.statement.scope);
    Symbols::Symbol to = decoder.symbols.of(theirs[i]);
    Decoder::check(from.space == StateSpace::Local && to.space == StateSpace::Local &&
                   from.bytes == to.bytes);
    if (isResult)
      std::swap(from, to);
    decoder.act([from, to](Warp &warp, LaneMask lanes) {
      const MemoryAccess access{.bytes = to.bytes, .alignment = 1};
      const Address window = windowOf(StateSpace::Local);
      forLanes(lanes, [&](unsigned lane) {
        std::memmove(warp.reach(window + to.address, access, lane),
                     warp.reach(window + from.address, access, lane), to.bytes);
      });
      return true;
    });
  }
}

void decodeCall(Decoder &decoder) {
  decoder.take("uni");
  const std::size_t at = decoder.operand(0).kind == PtxOperand::Kind::List ? 1 : 0;
  const std::string &name = decoder.operand(at).name;
  if (name == "__assertfail")
    decoder.act(trap);
  if (name == "__assertfail" || name == "vprintf")
    return;
  Symbols &symbols = decoder.symbols;
  const auto found = symbols.module.functions.find(name);
  if (found == symbols.module.functions.end() || found->second.scopes.empty() ||
      found->second.isKernel)
    throw UnknownStatement(name);
  const PtxFunction &callee = found->second;
  if (decoder.operandCount() > at + 1)
    pass(decoder, decoder.elementsOf(at + 1), callee.parameters, false);
  const std::uint32_t back = symbols.newLabel();
  decoder.copy(symbols.returnLabelOf(callee), decoder.constant(back));
  decoder.addStep(Step::Kind::Jump).label = symbols.labelOf(callee, 0);
  symbols.code.labels[back] = symbols.code.steps.size();
  if (at == 1)
    pass(decoder, decoder.elementsOf(0), callee.results, true);
}

/// These only affect speed.
void decodeHint(Decoder &decoder) {
  while (decoder.takeStartingWith(""))
    ;
}

} // namespace

void addControlFlow(InstructionTable &table) {
  table["bra"] = decodeBranch;
  table["brx"] = decodeSwitch;
  table["ret"] = table["exit"] = decodeReturn;
  table["call"] = decodeCall;
  table["trap"] = table["brkpt"] = [](Decoder &decoder) { decoder.act(trap); };
  table["prefetch"] = table["nanosleep"] = decodeHint;
  // Launches run one after another.
  table["griddepcontrol"] = decodeHint;
}

} // namespace tiletune::inline runtime_emulator_instructions
