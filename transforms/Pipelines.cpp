#include "transforms/Pipelines.h"

#include "transforms/ops/Extension.h"
#include "transforms/passes/Passes.h"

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
    for (const auto create : {createGuardEdgesPass, createLowerPacksPass, createLowerVectorsPass,
                              createPipelineCopiesPass, createProveAlignmentPass,
                              createStreamStoresPass, createSwizzleSharedPass})
      registerPass(create);
  });
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerTransformOps(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  mlirContext.appendDialectRegistry(registry);
  mlirContext.printOpOnDiagnostic(false);
  // The canonicalizer takes its patterns from the dialects that are loaded. Loading them up front
  // keeps a candidate's code independent of the candidates compiled before it.
  for (const char *name :
       {"affine", "arith",  "bufferization", "cf",        "complex", "func",  "gpu",
        "index",  "linalg", "llvm",          "math",      "memref",  "nvgpu", "nvvm",
        "scf",    "tensor", "tiletune",      "transform", "ub",      "vector"})
    mlirContext.getOrLoadDialect(name);
}

Pipelines::~Pipelines() = default;

LogicalResult Pipelines::run(Operation *op, StringRef pipeline) {
  std::unique_ptr<PassManager> &manager = managers[pipeline];
  // That pass remembers the functions that it has added, though their module is gone.
  if (!manager || pipeline.contains("convert-math-to-funcs")) {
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

LogicalResult Pipelines::lowerToAlignedAccesses(Operation *module) {
  auto deferred = dyn_cast_if_present<ArrayAttr>(module->removeAttr(deferredPassesAttribute));
  if (failed(run(module, "convert-linalg-to-loops,"
                         "func.func(lower-vector-mask,lower-vector-multi-reduction),"
                         "convert-vector-to-scf{full-unroll},tiletune-lower-vectors,"
                         "fold-memref-alias-ops,canonicalize,cse,tiletune-prove-alignment")))
    return failure();
  if (!deferred)
    return success();
  PassManager manager(&mlirContext, "builtin.module");
  for (const Attribute entry : deferred) {
    auto pipeline = dyn_cast<StringAttr>(entry);
    if (!pipeline || failed(parsePassPipeline(pipeline, manager, llvm::nulls())))
      return emitError(module->getLoc()) << "cannot parse the deferred passes " << entry;
  }
  return manager.run(module);
}

} // namespace tiletune
