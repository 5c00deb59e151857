#include "transforms/Registration.h"

#include "transforms/ops/Extension.h"
#include "transforms/passes/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

#include <mutex>

using namespace mlir;

namespace tiletune::inline transforms {

void setUpContext(MLIRContext &context) {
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
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  // The canonicalizer takes its patterns from the dialects that are loaded. Loading them up front
  // keeps a candidate's code independent of the candidates compiled before it.
  for (const char *name :
       {"affine", "arith",  "bufferization", "cf",        "complex", "func",  "gpu",
        "index",  "linalg", "llvm",          "math",      "memref",  "nvgpu", "nvvm",
        "scf",    "tensor", "tiletune",      "transform", "ub",      "vector"})
    context.getOrLoadDialect(name);
}

} // namespace tiletune::inline transforms
