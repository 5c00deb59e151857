#pragma once

#include "transforms/kernels/Emitter.h"

namespace tiletune::kernels {

/// One piece of a block's work.
struct WorkItem {
  Point position;
  Value active; ///< False for a thread that has none left; may be null.
};

/// Distributes the items of a box of `counts` cyclically over the threads, the last dimension
/// fastest. `body` gets up to `batch` of a thread's pieces at once, so that it can start all their
/// loads together.
inline void distribute(Emitter &emit, const Index &thread, std::int64_t threads,
                       ArrayRef<std::int64_t> counts, std::int64_t batch,
                       llvm::function_ref<void(ArrayRef<WorkItem>)> body) {
  const std::int64_t total = llvm::product_of(counts);
  const std::int64_t iterations = ceilDiv(total, threads);
  const auto emitBatch = [&](const Index &first, std::int64_t size) {
    SmallVector<WorkItem> items;
    for (std::int64_t iteration = 0; iteration < size; ++iteration) {
      const Index piece = ((first + iteration) * threads) + thread;
      const bool full = (first.known().value_or(-size) + iteration + 1) * threads <= total;
      items.push_back({split(piece, counts), full ? nullptr : emit.within(piece, total)});
    }
    body(items);
  };
  const std::int64_t looped = iterations <= batch ? 0 : total / threads / batch * batch;
  emit.loop(0, looped, batch, [&](Index first) { emitBatch(first, batch); });
  if (looped < iterations)
    emitBatch(looped, iterations - looped);
}

} // namespace tiletune::kernels
