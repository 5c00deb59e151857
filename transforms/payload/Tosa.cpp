#include "transforms/payload/Tosa.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

/// tosa-to-linalg-pipeline would leave constants, reshapes and control flow, and would refuse a
/// module that names no TOSA profile.
constexpr const char *pipeline =
    "func.func(tosa-infer-shapes,tosa-to-scf,tosa-optional-decompositions,canonicalize,"
    "tosa-make-broadcastable,tosa-to-linalg-named,canonicalize,tosa-layerwise-constant-fold,"
    "tosa-make-broadcastable,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor,"
    "canonicalize)";

Operation *findTosaOp(ModuleOp module) {
  Operation *found = nullptr;
  module.walk([&](Operation *op) {
    // The last one, since constants come first and are left over with the op that uses them.
    found = op->getName().getDialectNamespace() == "tosa" ? op : found;
  });
  return found;
}

} // namespace

LogicalResult lowerTosa(ModuleOp module, PassRunner &passRunner) {
  if (!findTosaOp(module))
    return success();
  if (failed(passRunner.run(module, pipeline)))
    return failure();
  if (Operation *left = findTosaOp(module))
    return left->emitOpError("has no lowering to linalg in MLIR; write it with linalg ops");
  return success();
}

} // namespace tiletune::inline transforms_payload
