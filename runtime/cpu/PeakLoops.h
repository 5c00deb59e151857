#pragma once

// Loops that do nothing but move data or do arithmetic, as fast as one core can.

#include <cstddef>

namespace tiletune::inline runtime_cpu {

/// How a loop goes through memory. Which is fastest depends on the CPU and on the data's size.
struct AccessPattern {
  std::size_t streams = 1; ///< The parts that it works on side by side; at most 8.
  bool prefetches = false;
  bool bypassesCache = false; ///< For stores.
  /// Only for reading: each of up to 32 streams advances by one cache line at a time.
  bool readsByLine = false;
};

/// A buffer is aligned to 64 bytes, and its size is a multiple of 2 KiB.
struct PeakLoops {
  /// Without `to` it only reads, and without `from` it only writes.
  void (*move)(std::byte *to, const std::byte *from, std::size_t bytes, AccessPattern pattern);
  /// Each returns the number of bytes of the vectors that it has computed.
  double (*multiplyAddFloats)(std::size_t rounds);
  double (*addIntegers)(std::size_t rounds);
};

/// Each is compiled for that instruction set.
extern const PeakLoops avx2Loops;
extern const PeakLoops avx512Loops;

} // namespace tiletune::inline runtime_cpu
