#pragma once

// What the CPU's fused contractions and attention share: tiles in local buffers, and the register
// tile that multiplies them.

#include "transforms/kernels/Sweep.h"

namespace tiletune::kernels {

/// One side of a matrix, cut into tiles. It is one loop, or two of which the outer counts rows of
/// the inner. A tile is then either whole rows or a part of one.
class Axis {
public:
  /// Cuts it evenly into tiles of about `wanted`; 0 for one tile. A tile within a row is a multiple
  /// of `unit`, and one of whole rows wastes few lanes of vectors that are `lanes` wide.
  Axis(fusion::Graph &graph, Expr outer, Expr inner, std::int64_t wanted, std::int64_t unit,
       std::int64_t lanes = 1);
  Axis(fusion::Graph &graph, Expr loop, std::int64_t wanted, std::int64_t unit)
      : Axis(graph, graph.number(0), loop, wanted, unit) {}

  std::int64_t size() const { return outerTile * innerTile; } ///< Of a whole tile.
  std::int64_t lastSize() const;
  std::int64_t count() const { return ceilDiv(outer->extent(), outerTile) * tilesInRow(); }
  bool hasRows() const { return outerTile > 1; }

  /// Tells `frame` which tile it works on. The rest needs such a frame.
  void enter(Frame &frame, const Index &tile) const;
  Index sizeIn(Frame &frame) const;
  Tile innerTileIn(Frame &frame) const { return {inner, frame.indexOf(innerOrigin), innerTile}; }
  SmallVector<Tile, 2> tilesIn(Frame &frame) const;
  /// Binds the loops to the start of the tile.
  void bindOrigin(Frame &frame) const;

  Expr outer;
  Expr inner;
  Expr position; ///< Within the tile.

private:
  std::int64_t tilesInRow() const { return ceilDiv(inner->extent(), innerTile); }

  std::int64_t outerTile = 1;
  std::int64_t innerTile = 1;
  Expr outerOrigin;
  Expr innerOrigin;
};

/// Runs `stores` throughout a tile, with vectors of up to `width` along `columns`. `lanes` is the
/// width of a register.
void storeTile(Frame &frame, ArrayRef<Store> stores, const Axis &rows, const Axis &columns,
               std::int64_t lanes, std::int64_t width);

/// How far `factor` moves along `depth`, if it is a load that a register tile can read in place.
std::optional<std::int64_t> strideInPlace(Expr factor, Type accumulator, const Axis &depth);

/// Rows of a flat buffer, from `offset` on.
struct Panel {
  Value buffer;
  Index offset;
  std::int64_t stride = 0;
};

/// Accumulators for some rows of the left factor times some vectors of the right.
struct RegisterProduct {
  Expr left = nullptr; ///< A load, which has `leftStride` along the depth.
  std::int64_t leftStride = 1;
  Expr rowLoop = nullptr;
  const Axis *depth = nullptr;
  std::int64_t lanes = 1;
  bool prefetchesLeft = false; ///< The rows after these.

  /// Adds the products over the tile of `depth` to `accumulators`, `vectors` for each of `rows`.
  /// Meanwhile it prefetches a row of `upcoming`, if that has a buffer, for each step of the depth.
  Values multiply(Frame &frame, const Step &rows, std::int64_t vectors, const Panel &right,
                  Values accumulators, const Panel &upcoming = {}) const;
  Values load(Emitter &emit, const Panel &panel, std::int64_t rows, std::int64_t vectors) const;
  void store(Emitter &emit, const Panel &panel, std::int64_t vectors, const Values &values) const;
};

/// The rows that fit in the registers beside `vectors` of the right factor and one of the left.
std::int64_t rowsInRegisters(const Environment &environment, std::int64_t vectors);

} // namespace tiletune::kernels
