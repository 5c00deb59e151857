#include "tuner/LoadKernel.h"

#include "core/Json.h"
#include "runtime/host/KernelImports.h"
#include "runtime/inprocess/InProcessKernel.h"
#include "tuner/export/KernelAppendix.h"

#include <fmt/format.h>

namespace tiletune::inline tuner {

struct CompiledKernel::Loaded {
  void run(Phase phase, std::vector<void *> pointers, void *workspace, void *stream) const {
    if (pointers.size() != operands.size())
      throw InputError(
          fmt::format("the kernel takes {} operands, not {}", operands.size(), pointers.size()));
    const auto isBuffer = [](void *pointer) {
      return pointer && reinterpret_cast<std::uintptr_t>(pointer) % bufferAlignment == 0;
    };
    if (workspaceBytes > 0 && !isBuffer(workspace))
      throw InputError(
          fmt::format("the kernel needs a workspace of {} bytes that starts at a multiple of {}",
                      workspaceBytes, bufferAlignment));
    for (std::size_t i = 0; i < operands.size(); ++i) {
      // The entry loads the scalars in every phase.
      if (phase == Phase::Prepare && !operands[i].isConstant)
        pointers[i] = workspace;
      if (operands[i].kind == Operand::Kind::Scalar
              ? !pointers[i]
              : operands[i].bytes() > 0 && !isBuffer(pointers[i]))
        throw InputError(fmt::format("operand {} is null, or is a buffer that does not start at a "
                                     "multiple of {} bytes",
                                     i, bufferAlignment));
    }
    pointers.push_back(workspace);
    runInPhase(phase, [&] { kernel->run(pointers, stream); });
  }

  Target target;
  std::vector<Operand> operands;
  std::vector<int> results;
  std::size_t workspaceBytes;
  Bindings problem;
  Micros time;
  bool packsConstants;
  std::unique_ptr<InProcessKernel> kernel;
};

Target CompiledKernel::target() const { return loaded->target; }
const std::vector<Operand> &CompiledKernel::operands() const { return loaded->operands; }
const std::vector<int> &CompiledKernel::results() const { return loaded->results; }
std::size_t CompiledKernel::workspaceBytes() const { return loaded->workspaceBytes; }
const Bindings &CompiledKernel::problem() const { return loaded->problem; }
Micros CompiledKernel::time() const { return loaded->time; }
bool CompiledKernel::packsConstants() const { return loaded->packsConstants; }

void CompiledKernel::run(const std::vector<void *> &pointers, void *workspace, void *stream) const {
  loaded->run(Phase::Both, pointers, workspace, stream);
}

void CompiledKernel::prepare(const std::vector<void *> &pointers, void *workspace) const {
  if (packsConstants())
    loaded->run(Phase::Prepare, pointers, workspace, nullptr);
}

void CompiledKernel::runPrepared(const std::vector<void *> &pointers, void *workspace,
                                 void *stream) const {
  loaded->run(Phase::RunPrepared, pointers, workspace, stream);
}

CompiledKernel loadPackaged(const PackagedKernel &packaged) {
  const Kernel &code = packaged.kernel;
  return CompiledKernel(std::make_shared<CompiledKernel::Loaded>(CompiledKernel::Loaded{
      packaged.machine.target, packaged.operands, packaged.results,
      static_cast<std::size_t>(code.workspaceBytes), parseBindings(packaged.problem), packaged.time,
      hasPhases(code.code),
      loadInProcess({code, packaged.operands, packaged.machine, packaged.cpuFeatures,
                     packaged.threads, packaged.toolchain})}));
}

std::vector<CompiledKernel> loadExport(const std::filesystem::path &source) {
  std::vector<CompiledKernel> kernels;
  for (const PackagedKernel &packaged : readKernelAppendix(source))
    kernels.push_back(loadPackaged(packaged));
  return kernels;
}

void setParallelFor(ParallelFor replacement) { setKernelParallelFor(replacement); }

} // namespace tiletune::inline tuner
