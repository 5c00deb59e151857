#pragma once

#include "transforms/kernels/Emitter.h"

namespace tiletune::kernels {

/// One piece of a block's work.
struct Share {
  Point position;
  Value active; ///< False for a thread that has none left; may be null.
};

/// Deals the pieces of a box of `counts` to the threads in turn, the last dimension fastest. `body`
/// gets up to `batch` of a thread's pieces at once, so that it can start all their loads together.
inline void deal(Emitter &emit, const Index &thread, std::int64_t threads,
                 ArrayRef<std::int64_t> counts, std::int64_t batch,
                 llvm::function_ref<void(ArrayRef<Share>)> body) {
  const std::int64_t total = llvm::product_of(counts);
  const std::int64_t turns = ceilDiv(total, threads);
  const auto emitBatch = [&](const Index &first, std::int64_t size) {
    SmallVector<Share> shares;
    for (std::int64_t turn = 0; turn < size; ++turn) {
      const Index piece = ((first + turn) * threads) + thread;
      const bool full = (first.known().value_or(-size) + turn + 1) * threads <= total;
      shares.push_back({split(piece, counts), full ? nullptr : emit.within(piece, total)});
    }
    body(shares);
  };
  const std::int64_t looped = turns <= batch ? 0 : total / threads / batch * batch;
  emit.loop(0, looped, batch, [&](Index first) { emitBatch(first, batch); });
  if (looped < turns)
    emitBatch(looped, turns - looped);
}

} // namespace tiletune::kernels
