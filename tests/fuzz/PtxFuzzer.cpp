// Parses PTX, and decodes each kernel in it.

#include "runtime/emulator/instructions/DecodeKernel.h"
#include "tests/fuzz/Fuzzer.h"

namespace tiletune {

void fuzz(const std::string &input) {
  const PtxModule module = parsePtx(input);
  GlobalAddresses globals;
  for (const auto &[name, variable] : module.variables)
    globals[name] = variable.bytes;
  for (const auto &[name, function] : module.functions) {
    if (!function.isKernel || function.scopes.empty())
      continue;
    try {
      const Code code = decodeKernel(module, function, globals, 90);
      for (const std::uint32_t step : code.labels)
        require(step < code.steps.size());
      for (const Step &step : code.steps)
        for (const Slot slot :
             {step.result, step.sources[0], step.sources[1], step.sources[2], step.sources[3]})
          require(slot.index < code.slots.at(slot.isWide ? 1 : 0));
    } catch (const KernelFailure &failure) {
      require(failure.status == Status::CompileError);
    }
  }
}

} // namespace tiletune
