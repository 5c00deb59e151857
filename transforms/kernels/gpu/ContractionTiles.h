#pragma once

// What the main loops of a contraction on a GPU share: the order of the tiles, and their epilogue.

#include "transforms/kernels/gpu/WarpProduct.h"

namespace tiletune::kernels {

/// The parts into which k is cut. All have the same size, so the last may reach beyond k's end.
struct Parts {
  unsigned loop = 0; ///< The computation's loop over them.
  std::int64_t count = 1;
  std::int64_t size = 0; ///< A multiple of the tile.
};

/// One tile of the output.
struct Task {
  Point batch; ///< With the part's number in its loop.
  Index firstRow;
  Index firstColumn;
};

/// The row and column of the tile that the block at `row` and `column` of the grid gets.
/// Consecutive blocks cover `group` rows of tiles column by column, so that those that run together
/// share tiles of both operands in L2. The last group has the rows that are left.
Point groupedTile(Emitter &emit, const Index &row, const Index &column, std::int64_t rows,
                  std::int64_t columns, std::int64_t group);

/// Turns one thread's accumulators into results.
class OutputTile {
public:
  using Places = ArrayRef<WarpProduct::Place>;

  /// The places count from the corner of `task`. The loops of `rows` are cut into tiles of
  /// `tiles[0]`, and n into tiles of `tiles[1]`.
  OutputTile(Emitter &emit, const Contraction &contraction, const LoopGroup &rows,
             ArrayRef<std::int64_t> tiles, Task task);

  void store(Places places, ArrayRef<Value> accumulators);
  /// What `store` would store, for an output that has a `finishedValue`.
  Values finished(Places places, ArrayRef<Value> accumulators);

private:
  struct Piece {
    Point point;
    Edges edges;
    Value total;
  };

  Lanes lanesFor(Places places) const;
  /// Adds the initial values, in vectors that are aligned in the output.
  void addPieces(const WarpProduct::Place &place, Value accumulator, const Lanes &lanes,
                 llvm::SmallVectorImpl<Piece> &pieces);

  Emitter &emit;
  const Contraction &contraction;
  const LoopGroup &rows;
  bool rowsOverhang;
  Task task;
  SmallVector<Bound> limits;
};

} // namespace tiletune::kernels
