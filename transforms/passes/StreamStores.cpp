// An ordinary store reads its cache line first, which is a third of a large copy's traffic.

#include "transforms/passes/Passes.h"
#include "transforms/passes/Views.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

constexpr std::uint64_t narrowestBytes = 16;
constexpr std::uint64_t lineBytes = 64;

void stream(FunctionOpInterface function) {
  // What is read again is better kept in the cache.
  DenseSet<Value> read;
  function.walk([&](Operation *op) {
    for (const Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()) && hasEffect<MemoryEffects::Read>(op, operand))
        read.insert(viewedBuffer(operand));
  });
  function.walk([&](vector::StoreOp store) {
    const Value buffer = viewedBuffer(store.getBase());
    if (!llvm::is_contained(function.getArguments(), buffer) || read.contains(buffer) ||
        !store.getVectorType().getElementType().isIntOrFloat())
      return;
    const std::uint64_t bytes =
        store.getVectorType().getNumElements() * store.getVectorType().getElementTypeBitWidth() / 8;
    if (bytes >= narrowestBytes && store.getAlignment().value_or(1) >= std::min(bytes, lineBytes))
      store.setNontemporal(true);
  });
}

struct StreamStores : PassWrapper<StreamStores, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StreamStores)

  StringRef getArgument() const override { return "tiletune-stream-stores"; }
  StringRef getDescription() const override { return "Write outputs past the CPU's caches"; }

  void runOnOperation() override { getOperation()->walk(stream); }
};

} // namespace

std::unique_ptr<Pass> createStreamStoresPass() { return std::make_unique<StreamStores>(); }

} // namespace tiletune::inline transforms_passes
