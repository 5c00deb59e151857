#pragma once

#include "transforms/kernels/gpu/WarpProduct.h"

namespace tiletune::kernels {

/// The way of one operand of a GPU's contraction into shared memory, a tile at a time.
class StagedOperand {
public:
  /// One dimension of the tile.
  struct Axis {
    const LoopGroup *group = nullptr;
    std::int64_t tile = 0;
    bool overhangs = false; ///< Whether some tile reaches beyond the group's end.
  };

  /// `side` is m for the left operand and n for the right one; `depth` is k.
  StagedOperand(Emitter &emit, const Access &access, const Axis &side, const Axis &depth,
                std::int64_t vectorBits);

  StagedTile seenFrom(const Index &first) const { return {buffer, alongK, first}; }

  /// Copies the tile at `first` and `depth`, which are multiples of its sizes. What lies beyond the
  /// operand's edges is staged as zeros.
  void copy(const Point &batch, const Index &first, const Index &depth, const Index &thread,
            std::int64_t threads) const;

private:
  Point locate(Point point, const Axis &axis, const Index &start, const Index &offset) const;
  Value fetch(Point point, const Point &origin, const Point &position, Value active) const;

  Emitter &emit;
  const Access &access;
  bool alongK;
  std::array<Axis, 2> axes; ///< Of the buffer's rows and columns.
  Lanes lanes;
  Value buffer;
};

} // namespace tiletune::kernels
