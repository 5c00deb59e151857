// Shared memory serves 128 bytes at once, if they lie in different banks. The same column of
// several rows would lie in one. So each row's chunks are permuted, by an exclusive or with the
// row's number. Unlike padding, that takes no room and keeps the alignment.

#include "transforms/passes/Passes.h"
#include "transforms/passes/SharedBuffers.h"
#include "transforms/support/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"

#include <numeric>

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

constexpr std::int64_t bankBytes = 4;
constexpr std::int64_t allBanksBytes = 128;

void swizzle(SharedBuffer &buffer) {
  const MemRefType type = buffer.source.getType();
  const std::int64_t rank = type.getRank();
  if (rank < 2)
    return;
  std::int64_t chunkBytes = bankBytes;
  for (const SharedAccess &access : buffer.accesses) {
    chunkBytes = std::max(chunkBytes, access.bytes);
    if (!access.aligned || !llvm::isPowerOf2_64(access.bytes))
      buffer.obstacle = access.op();
  }
  if (buffer.obstacle) {
    emitWarning(buffer.obstacle->getLoc())
        << "a shared buffer is not swizzled, since its " << buffer.obstacle->getName()
        << " is no plain, aligned access";
    return;
  }
  const std::int64_t elementBytes = type.getElementTypeBitWidth() / 8;
  const std::int64_t rowBytes = type.getShape().back() * elementBytes;
  if (rowBytes % chunkBytes != 0 || chunkBytes >= allBanksBytes)
    return;
  const std::int64_t phases = std::gcd(rowBytes / chunkBytes, allBanksBytes / chunkBytes);
  // Short rows already start in different banks, so several share a phase.
  const std::int64_t rowsPerPhase = allBanksBytes / chunkBytes / phases;
  for (const SharedAccess &access : buffer.accesses) {
    ImplicitLocOpBuilder builder(access.op()->getLoc(), access.op());
    const kernels::Index row(builder, access.index(rank - 2).get());
    const Value bits = (row / rowsPerPhase % phases * (chunkBytes / elementBytes)).emit(builder);
    OpOperand &column = access.index(rank - 1);
    column.set(arith::XOrIOp::create(builder, column.get(), bits));
  }
}

struct SwizzleShared : PassWrapper<SwizzleShared, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SwizzleShared)

  StringRef getArgument() const override { return "tiletune-swizzle-shared"; }
  StringRef getDescription() const override {
    return "Spread the rows of shared buffers over banks";
  }

  void runOnOperation() override {
    for (SharedBuffer &buffer : findSharedBuffers(getOperation()))
      swizzle(buffer);
  }
};

} // namespace

std::unique_ptr<Pass> createSwizzleSharedPass() { return std::make_unique<SwizzleShared>(); }

} // namespace tiletune::inline transforms_passes
