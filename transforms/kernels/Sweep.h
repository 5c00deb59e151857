#pragma once

// Loops over the iterations of a fused kernel, in vectors.

#include "transforms/kernels/Frame.h"

namespace tiletune::kernels {

/// `size` iterations of `loop`, or fewer at its end, from `first`, a multiple of `size`.
struct Tile {
  Tile(Expr loop) : loop(loop), size(loop->extent()) {}
  Tile(Expr loop, const Index &first, std::int64_t size)
      : loop(loop), first(size < loop->extent() ? first : 0), size(std::min(size, loop->extent())) {
  }

  bool isWhole() const { return size == loop->extent(); }
  /// How many iterations it has.
  Index count() const {
    return loop->extent() % size == 0 ? size : min(size, loop->extent() - first);
  }

  Expr loop;
  Index first;
  std::int64_t size;
};

/// Runs `body` for each `step` iterations of `tile`, and for the rest. Unless the tile is the whole
/// loop, `step` must divide its size.
void forSteps(Emitter &emit, const Tile &tile, std::int64_t step,
              llvm::function_ref<void(const Step &)> body);

/// The same for vectors of up to `width` lanes, with values carried along. A long rest is cut into
/// powers of two. The vectors in which a condition of `roots` changes stand apart from the loops,
/// so that those test nothing.
Values forVectors(Emitter &emit, const Tile &tile, std::int64_t width, ArrayRef<Expr> roots,
                  Values carried, llvm::function_ref<Values(const Step &, Values)> body);

/// Runs `body` for each of the iterations `across`, with the iterations `along` in the lanes. The
/// loads of `roots` that are contiguous the other way are read as squares, and transposed.
void forSquare(Frame &frame, ArrayRef<Expr> roots, Expr alongLoop, const Step &along,
               Expr acrossLoop, const Step &across, llvm::function_ref<void(Frame &)> body);

struct SweepOptions {
  std::int64_t width = 1;    ///< Of the vectors.
  std::int64_t square = 1;   ///< The side of a transposed square.
  Expr transposed = nullptr; ///< The loop of one of the tiles, or null.
};

/// Runs `body` throughout `tiles`, with vectors along the last.
void sweep(Frame &frame, ArrayRef<Tile> tiles, ArrayRef<Expr> roots, const SweepOptions &options,
           llvm::function_ref<void(Frame &)> body);

/// Runs `body` for each iteration of `loops`, with values carried along.
Values forEachIteration(Frame &frame, ArrayRef<Expr> loops, const Values &carried,
                        llvm::function_ref<Values(Frame &, Values)> body);

/// Combines the lanes of `vector` by the op of a Reduce, into a vector of one.
Value foldLanes(Emitter &emit, Expr reduction, Value vector);

} // namespace tiletune::kernels
