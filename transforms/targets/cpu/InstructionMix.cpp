#include "transforms/targets/cpu/InstructionMix.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Target/TargetMachine.h"

#include <set>
#include <span>

using namespace llvm;

namespace tiletune::inline transforms_targets_cpu {
namespace {

struct MachineInstruction {
  std::uint64_t address = 0;
  bool loads = false;
  bool stores = false;
  bool usesStack = false;
  int vectorBits = 0;
  SmallVector<StringRef, 3> vectorRegisters; ///< Their numbers.
};

struct LoopMix {
  double instructions = 0;
  double arithmetic = 0; ///< The instructions on vector registers that do more than move data.
  double loads = 0;
  double stores = 0;
  double spills = 0;
  double registers = 0;
  double vectorBits = 0;
  double vectorWork = 0; ///< The sum of the widths of all vector instructions.
};

LoopMix mixOf(std::span<const MachineInstruction> body) {
  LoopMix mix{.instructions = static_cast<double>(body.size())};
  std::set<StringRef> registers;
  for (const MachineInstruction &instruction : body) {
    mix.arithmetic += instruction.vectorRegisters.size() > 1 ? 1 : 0;
    mix.loads += instruction.loads ? 1 : 0;
    mix.stores += instruction.stores ? 1 : 0;
    mix.spills += instruction.usesStack ? 1 : 0;
    mix.vectorBits = std::max<double>(mix.vectorBits, instruction.vectorBits);
    mix.vectorWork += instruction.vectorBits;
    registers.insert(instruction.vectorRegisters.begin(), instruction.vectorRegisters.end());
  }
  mix.registers = static_cast<double>(registers.size());
  return mix;
}

class LoopFinder {
public:
  explicit LoopFinder(const TargetMachine &machine)
      : machine(machine), context(machine.getTargetTriple(), machine.getMCAsmInfo(),
                                  machine.getMCRegisterInfo(), machine.getMCSubtargetInfo()),
        disassembler(
            machine.getTarget().createMCDisassembler(*machine.getMCSubtargetInfo(), context)),
        analysis(machine.getTarget().createMCInstrAnalysis(machine.getMCInstrInfo())) {}

  void scan(ArrayRef<std::uint8_t> code) {
    std::vector<MachineInstruction> body; // Since the last loop ended.
    std::uint64_t size = 0;
    for (std::uint64_t at = 0; at < code.size(); at += size) {
      MCInst decoded;
      if (disassembler->getInstruction(decoded, size, code.slice(at), at, nulls()) !=
          MCDisassembler::Success)
        return;
      body.push_back(describe(decoded, at));
      std::uint64_t target = 0;
      if (!analysis->isBranch(decoded) || !analysis->evaluateBranch(decoded, at, size, target) ||
          target > at || target < body.front().address)
        continue;
      const LoopMix mix = mixOf(
          {std::ranges::lower_bound(body, target, {}, &MachineInstruction::address), body.end()});
      // A loop that packs an operand may be longer than the one that multiplies.
      if (std::pair(mix.arithmetic, mix.vectorWork) >= std::pair(main.arithmetic, main.vectorWork))
        main = mix;
      body.clear();
    }
  }

  LoopMix main;

private:
  MachineInstruction describe(const MCInst &decoded, std::uint64_t address) const {
    const MCInstrDesc &kind = machine.getMCInstrInfo()->get(decoded.getOpcode());
    MachineInstruction result{address, kind.mayLoad(), kind.mayStore()};
    for (const MCOperand &operand : decoded) {
      const StringRef name =
          operand.isReg() ? machine.getMCRegisterInfo()->getName(operand.getReg()) : "";
      result.usesStack |= name == "RSP" && (result.loads || result.stores);
      if (name.substr(1).starts_with("MM")) {
        result.vectorBits = std::max(result.vectorBits, 128 << (name[0] - 'X'));
        result.vectorRegisters.push_back(name.substr(3));
      }
    }
    return result;
  }

  const TargetMachine &machine;
  MCContext context;
  std::unique_ptr<MCDisassembler> disassembler;
  std::unique_ptr<MCInstrAnalysis> analysis;
};

} // namespace

CodeMetrics analyzeMachineCode(const std::string &object, const TargetMachine &machine) {
  const auto file = cantFail(object::ObjectFile::createObjectFile({object, "kernel"}));
  LoopFinder finder(machine);
  double codeBytes = 0;
  for (const object::SectionRef &section : file->sections()) {
    if (section.isText()) {
      finder.scan(arrayRefFromStringRef(cantFail(section.getContents())));
      codeBytes += static_cast<double>(section.getSize());
    }
  }
  const LoopMix &loop = finder.main;
  return {{"code_bytes", codeBytes},
          {"loop_instructions", loop.instructions},
          {"arithmetic_percent", 100 * loop.arithmetic / std::max(1.0, loop.instructions)},
          {"access_percent", 100 * (loop.loads + loop.stores) / std::max(1.0, loop.instructions)},
          {"spills", loop.spills},
          {"registers", loop.registers},
          {"vector_bits", loop.vectorBits}};
}

} // namespace tiletune::inline transforms_targets_cpu
