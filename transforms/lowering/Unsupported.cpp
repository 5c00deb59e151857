#include "transforms/lowering/Unsupported.h"

using namespace mlir;

namespace tiletune::inline transforms_lowering {
namespace {

bool isScalable(Operation *op) {
  return op->getName().getStringRef() == "vector.vscale" ||
         llvm::any_of(op->getResultTypes(), [](Type type) {
           auto vector = dyn_cast<VectorType>(type);
           return vector && vector.isScalable();
         });
}

} // namespace

Status checkSupported(ModuleOp module, const Machine &machine) {
  const bool hasScalableVectors = StringRef(machine.features).contains("+sve");
  Status status = Status::Ok;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    const StringRef dialect = op->getName().getDialectNamespace();
    if (!hasScalableVectors && isScalable(op)) {
      emitError(op->getLoc()) << "x86 and CUDA have no scalable vectors; give a fixed size such as "
                                 "8 in place of [8]";
      status = Status::Rejected;
    } else if (dialect == "omp" || dialect == "async") {
      op->emitOpError("needs a runtime that kernels do not link; leave the loop an scf.forall, and "
                      "tiletune runs it on threads");
      status = Status::CompileError;
    }
    return status == Status::Ok ? WalkResult::advance() : WalkResult::interrupt();
  });
  return status;
}

} // namespace tiletune::inline transforms_lowering
