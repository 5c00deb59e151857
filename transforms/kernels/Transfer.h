#pragma once

// Reading and writing vectors: at full width wherever all lanes are in bounds, and lane by lane
// only across an edge.

#include "transforms/kernels/Computation.h"
#include "transforms/kernels/Emitter.h"

namespace tiletune::kernels {

/// The consecutive iterations of one loop that a vector holds.
struct Lanes {
  unsigned loop = 0;
  std::int64_t width = 1;
  /// Unless set, the first iteration is a multiple of the width. If set, this offset is.
  const Linear *alignedTo = nullptr;
  /// Whether a read that is off by a constant is put together from two aligned ones.
  bool realigns = false;
};

/// What an access must check. The default checks only the access's own bounds.
struct Edges {
  ArrayRef<Bound> bounds;
  Value active;          ///< Where this is false, nothing is accessed.
  bool interior = false; ///< The access's own bounds are known to hold.
};

Value read(Emitter &emit, const Access &access, const Point &point, const Lanes &lanes,
           const Edges &edges = {});
void write(Emitter &emit, Value vector, const Access &access, const Point &point,
           const Lanes &lanes, const Edges &edges = {});
/// The mask of the lanes that are within `edges`.
Value lanesInside(Emitter &emit, const Point &point, const Lanes &lanes, const Edges &edges);

/// Whether all of `bounds` hold throughout the box of `sizes` at `origin`.
Value boxInside(Emitter &emit, ArrayRef<Bound> bounds, const Point &origin,
                ArrayRef<std::int64_t> sizes);

/// The widest vector along `loop`, a power of two up to `most`, that is always aligned.
std::int64_t alignedWidth(const Access &access, unsigned loop, std::int64_t most,
                          bool realigns = false);
/// Whether the two offsets always differ by a multiple of `width`.
bool congruent(const Linear &a, const Linear &b, std::int64_t width);

/// What `finish` would store. The output must not be fused, unless it has a `fusedValue`.
Value finishedValue(Emitter &emit, const Computation &computation, Value result, const Point &point,
                    const Lanes &lanes, const Edges &edges);
/// Applies the epilogue, if there is one, to the finished `result`, and writes that to the output.
void finish(Emitter &emit, const Computation &computation, Value result, const Point &point,
            const Lanes &lanes, const Edges &edges);

inline Point shifted(Point point, unsigned loop, const Index &distance) {
  point[loop] = point[loop] + distance;
  return point;
}

} // namespace tiletune::kernels
