#include "transforms/support/PassRunner.h"

#include "transforms/support/Attributes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace tiletune::inline transforms_support {

PassRunner::PassRunner() : mlirContext(MLIRContext::Threading::DISABLED) {}

PassRunner::~PassRunner() = default;

LogicalResult PassRunner::run(Operation *op, StringRef pipeline) {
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

LogicalResult PassRunner::lowerToAlignedAccesses(Operation *module) {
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

} // namespace tiletune::inline transforms_support
