#include "transforms/targets/cpu/CpuBackend.h"

#include "transforms/support/Attributes.h"
#include "transforms/targets/cpu/CpuFeatures.h"
#include "transforms/targets/cpu/CpuLowering.h"

#include "llvm/IR/Module.h"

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
    return lowerForCpu(module, passRunner, context);
  }

  std::optional<Failure> emit(llvm::Module &module, const EmitOptions &options,
                              Kernel &kernel) override {
    if (std::string text; options.onAssembly)
      if (std::optional<Failure> failure = emitAssembly(module, options, text))
        return failure;
    return take(codeGenerator().emit(module, /*asText=*/false), kernel.code);
  }

protected:
  LlvmOptions llvmOptions() const override {
    return {.triple = machine().triple,
            .arch = machine().arch,
            .features = machine().features,
            .vectorizesScalars = true};
  }
};

} // namespace

std::unique_ptr<Backend> makeCpuBackend(const Machine &machine) {
  return std::make_unique<CpuBackend>(machine);
}

} // namespace tiletune::inline transforms_targets_cpu
