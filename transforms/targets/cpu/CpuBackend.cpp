#include "transforms/targets/cpu/CpuBackend.h"

#include "transforms/lowering/CallingConvention.h"
#include "transforms/support/Attributes.h"
#include "transforms/targets/cpu/CheckedBuffers.h"
#include "transforms/targets/cpu/CheckedBuild.h"
#include "transforms/targets/cpu/CpuFeatures.h"
#include "transforms/targets/cpu/CpuGlue.h"
#include "transforms/targets/cpu/CpuLowering.h"
#include "transforms/targets/cpu/InstructionMix.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace tiletune::inline transforms_targets_cpu {
namespace {

class CpuBackend final : public Backend {
public:
  using Backend::Backend;

  std::vector<std::string> cpuFeatures() override {
    codeGenerator(); // Refuses a machine that LLVM does not know.
    return resolveCpuFeatures(machine());
  }

  void annotateSchedule(mlir::ModuleOp schedule) override {
    schedule->setAttr(
        vectorRegistersAttribute,
        mlir::DenseI64ArrayAttr::get(schedule.getContext(), codeGenerator().vectorRegisters()));
  }

  std::unique_ptr<llvm::Module> lower(mlir::ModuleOp module, PassRunner &passRunner,
                                      llvm::LLVMContext &context,
                                      Kernel & /*kernel*/) const override {
    const WorkspaceLayout workspace =
        workspaceLayoutOf(module.lookupSymbol<mlir::func::FuncOp>(kernelName));
    std::unique_ptr<llvm::Module> lowered = lowerForCpu(module, passRunner, context);
    if (lowered)
      attach(workspace, *lowered);
    return lowered;
  }

  std::optional<Failure> emit(llvm::Module &module, const EmitOptions &options,
                              Kernel &kernel) override {
    llvm::for_each(module, scalarizeSingleLaneStores);
    if (std::string text; options.onAssembly)
      if (std::optional<Failure> failure = emitAssembly(module, options, text))
        return failure;
    // Emitting a module changes it.
    const std::unique_ptr<llvm::Module> copy =
        options.checksAccesses ? llvm::CloneModule(module) : nullptr;
    const std::optional<Failure> failure =
        take(codeGenerator().emit(module, /*asText=*/false), kernel.code);
    if (!failure)
      kernel.metrics = analyzeMachineCode(kernel.code, codeGenerator().machine());
    return failure || !copy ? failure : emitChecked(*copy, options, kernel);
  }

protected:
  LlvmOptions llvmOptions() const override {
    return {.triple = machine().triple,
            .arch = machine().arch,
            .features = machine().features,
            .vectorizesScalars = true};
  }

private:
  std::optional<Failure> emitChecked(llvm::Module &module, const EmitOptions &options,
                                     Kernel &kernel) {
    for (const std::string &name : addAccessHooks(module))
      options.warn("the accesses of " + name + " are not checked for bounds or races");
    if (!quickGenerator) {
      LlvmOptions quick = llvmOptions();
      quick.emitsQuickly = true;
      quickGenerator = std::make_unique<LlvmBackend>(std::move(quick));
    }
    return take(quickGenerator->emit(module, /*asText=*/false), kernel.hostCode);
  }

  std::unique_ptr<LlvmBackend> quickGenerator;
};

} // namespace

std::unique_ptr<Backend> makeCpuBackend(const Machine &machine) {
  return std::make_unique<CpuBackend>(machine);
}

} // namespace tiletune::inline transforms_targets_cpu
