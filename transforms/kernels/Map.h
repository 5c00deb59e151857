#pragma once

// What elementwise kernels share between the CPU and the GPU.

#include "transforms/kernels/Options.h"
#include "transforms/kernels/Transfer.h"

namespace tiletune::kernels {

/// An elementwise computation, cut into tiles, and those into blocks that fit in registers.
struct Map {
  /// Checks the options, and makes the widest vectors that they allow run along the output's rows.
  static llvm::Expected<Map> create(Computation computation, const MapOptions &options);

  Computation computation;
  Sizes order;
  unsigned along = 0;
  /// The loop along which some inputs are contiguous, if that is not `along`.
  std::optional<unsigned> across;
  std::int64_t width = 1;
  /// If above 1, each row starts early, at a multiple of this many elements of the output.
  std::int64_t skew = 1;
  bool realigns = false;
  Sizes steps; ///< A block's extents.
  Sizes tiles;
  SmallVector<Bound> limits; ///< Of the loops that overshoot.

  /// Rounds the blocks up to whole vectors and the tiles to whole blocks; a tile of 0 is the whole
  /// loop. Call it once the width and the skew are final.
  void cut(bool shrink = true);
  /// How far `loop` runs, which the skew may extend.
  std::int64_t reach(unsigned loop) const {
    return computation.extents[loop] + (loop == along ? skew - 1 : 0);
  }
  bool isTransposed(const Access &input) const;
  Lanes lanes() const;
  /// `values`, one for each loop, from the outermost of `order` to the innermost.
  Sizes inOrder(ArrayRef<std::int64_t> values) const;
  Point fromOrder(const Point &ordered) const;
  Sizes tileCounts() const;
  Point originOfTile(const Point &ordered) const;

  /// Emits `body` twice: for a box that needs no checks, and for one at an edge.
  void splitAtEdges(Emitter &emit, Point origin, Sizes sizes,
                    llvm::function_ref<void(const Edges &)> body) const;

  struct Result {
    Point point;
    Value vector;
  };
  /// Reads and computes the block at `origin`. The caller writes the results.
  SmallVector<Result> computeBlock(Emitter &emit, const Point &origin, const Edges &edges) const;
  /// Reads the square at `point` of a transposed input, as vectors along the output's rows.
  Values readSquare(Emitter &emit, const Access &input, const Point &point,
                    const Edges &edges) const;
  /// The output's vector, given a way to get that of each input.
  Value compute(Emitter &emit, llvm::function_ref<Value(const Access &)> fetch) const;
};

} // namespace tiletune::kernels
