#include "transforms/Pipelines.h"

#include "transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

#include <mutex>

using namespace mlir;

namespace tiletune {

Pipelines::Pipelines() : mlirContext(MLIRContext::Threading::DISABLED) {
  static std::once_flag passesRegistered;
  std::call_once(passesRegistered, [] {
    registerAllPasses();
    registerPass(createLowerPacksPass);
    registerPass(createLowerVectorsPass);
    registerPass(createProveAlignmentPass);
  });
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  mlirContext.appendDialectRegistry(registry);
  mlirContext.printOpOnDiagnostic(false);
  // The canonicalizer takes its patterns from the dialects that are loaded. Loading them up front
  // keeps a candidate's code independent of the candidates compiled before it.
  for (const char *name :
       {"affine", "arith", "bufferization", "cf", "complex", "func", "gpu", "index", "linalg",
        "llvm", "math", "memref", "nvgpu", "nvvm", "scf", "tensor", "transform", "ub", "vector"})
    mlirContext.getOrLoadDialect(name);
}

Pipelines::~Pipelines() = default;

LogicalResult Pipelines::run(Operation *op, StringRef pipeline) {
  std::unique_ptr<PassManager> &manager = managers[pipeline];
  if (!manager) {
    manager = std::make_unique<PassManager>(&mlirContext);
    manager->enableVerifier(false);
    if (failed(parsePassPipeline(pipeline, *manager)))
      llvm::report_fatal_error("a built-in pipeline does not parse: " + pipeline);
  }
  if (beforeEach)
    beforeEach(op, pipeline);
  // Once, not after every pass.
  return success(succeeded(manager->run(op)) && succeeded(verify(op)));
}

} // namespace tiletune
