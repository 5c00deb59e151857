#include "transforms/targets/cuda/CudaBackend.h"

#include "core/TargetTable.h"
#include "transforms/support/Attributes.h"
#include "transforms/targets/cuda/CudaLowering.h"
#include "transforms/targets/cuda/Libdevice.h"
#include "transforms/targets/cuda/Ptxas.h"
#include "transforms/targets/gpu/HostScalars.h"

#include "llvm/IR/Module.h"

namespace tiletune::inline transforms_targets_cuda {
namespace {

class CudaBackend final : public Backend {
public:
  using Backend::Backend;

  void describeTools(Toolchain &toolchain) const override {
    describeLibdevice(toolchain);
    describePtxas(toolchain); // The versions must end with that of ptxas.
  }

  void annotateSchedule(mlir::ModuleOp schedule) override {
    markOldGpu(schedule);
    if (gpuInfoOf(machine().arch).hasWgmma)
      schedule->setAttr(wgmmaAttribute, mlir::UnitAttr::get(schedule.getContext()));
  }

  void prepareEntry(mlir::func::FuncOp entry) const override { moveScalarsToDevice(entry); }

  std::unique_ptr<llvm::Module> lower(mlir::ModuleOp module, PassRunner &passRunner,
                                      llvm::LLVMContext &context, Kernel &kernel) const override {
    markOldGpu(module);
    return lowerForCuda(module, passRunner, context, kernel.launches);
  }

  std::optional<Failure> emit(llvm::Module &module, const EmitOptions &options,
                              Kernel &kernel) override {
    std::string ptx;
    if (std::optional<Failure> failure = emitAssembly(module, options, ptx))
      return failure;
    if (options.keepsPtx)
      kernel.hostCode = ptx;
    if (!options.assemble)
      return std::nullopt;
    options.beforeAssembler();
    return assemblePtx(ptx, machine().arch, kernel, options.warn);
  }

protected:
  LlvmOptions llvmOptions() const override {
    return {.triple = "nvptx64-nvidia-cuda",
            .arch = machine().arch,
            // CUDA 12.0 takes PTX 8.0. For a newer chip LLVM picks the least that knows it.
            .features = gpuInfoOf(machine().arch).capability <= 90 ? "+ptx80" : "",
            .mergesAccesses = true,
            .linkLibraries = linkLibdevice};
  }

private:
  void markOldGpu(mlir::ModuleOp module) const {
    if (const GpuInfo gpu = gpuInfoOf(machine().arch); !gpu.hasAsyncCopy() || !gpu.hasTensorCores())
      module->setAttr(beforeAmpereAttribute, mlir::UnitAttr::get(module.getContext()));
  }
};

} // namespace

std::unique_ptr<Backend> makeCudaBackend(const Machine &machine) {
  return std::make_unique<CudaBackend>(machine);
}

} // namespace tiletune::inline transforms_targets_cuda
