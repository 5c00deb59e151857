#pragma once

#include "transforms/kernels/gpu/Wgmma.h"

namespace tiletune::kernels {

/// Matrices in a flat buffer, as a tensor map of three dimensions describes them. All in elements.
struct TmaMatrices {
  Value buffer;
  std::int64_t offset = 0;
  std::int64_t length = 1; ///< Of a row, which is contiguous.
  std::int64_t rows = 1;
  std::int64_t rowStride = 0;
  /// Each matrix starts at a multiple of this from `offset`, up to `lastStart`. 0 if there is one.
  std::int64_t matrixStride = 0;
  std::int64_t lastStart = 0;

  /// Lets the matrices also start `stride` further on, up to `most` times.
  void addStep(std::int64_t stride, std::int64_t most);
  std::int64_t elementBytes() const;
  bool suitsTma() const;
};

/// A tile of such a matrix in shared memory. It is cut along its rows into panels that are as wide
/// as their swizzle. What lies outside the matrix is loaded as zeros, and is not stored.
class TmaTile {
public:
  /// Where a tile lies in the buffer.
  struct Corner {
    Index start; ///< Of its matrix, from the offset.
    Index row;
    Index column;
  };

  /// Each of `sharers` blocks of a cluster loads some of the rows for all of them.
  TmaTile(Emitter &emit, const TmaMatrices &matrices, std::int64_t rows, std::int64_t length,
          std::int64_t sharers = 1);

  /// Whether rows of so many bytes can be cut into panels.
  static bool canSwizzle(std::int64_t bytes) {
    return bytes == 32 || bytes == 64 || bytes % 128 == 0;
  }

  std::int64_t bytes() const { return rows * length * matrices.elementBytes(); }
  /// With the padding that keeps the next tile aligned.
  std::int64_t paddedBytes() const { return roundUp(bytes(), 1024); }

  // These take the tile's shared address, and are for one thread.
  void prefetchMap() const;
  void load(const Index &tile, const Index &mbarrier, const Corner &corner,
            const Index &rank = 0) const;
  void store(const Index &tile, const Corner &corner) const;

  /// For the wgmma at `depth` along k, whose rows or columns start at `index`.
  MatrixDescriptor descriptor(const Index &tile, const Index &index, std::int64_t depth,
                              bool isAlongK) const;
  /// The offset of an element of a tile that is one panel of 128 bytes.
  Index offsetOf(const Index &row, const Index &column) const;

private:
  Values coordinates(const Corner &corner, std::int64_t panel) const;

  Emitter &emit;
  TmaMatrices matrices;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t sharers;
  std::int64_t span; ///< A panel's width in bytes.
  Value map;
};

/// `access` as matrices that are contiguous along the loop `inner`, with rows along `outer`.
TmaMatrices matricesOf(const Computation &computation, const Access &access, unsigned inner,
                       unsigned outer);
TmaTile::Corner cornerOf(const Access &access, Point point, unsigned inner, unsigned outer);

} // namespace tiletune::kernels
