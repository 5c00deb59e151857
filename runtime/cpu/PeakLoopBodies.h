#pragma once

// The loops of PeakLoops.h, for the vector width of the file that includes this. They call nothing
// of the standard library, whose inline functions would be compiled for that width too.

#include "runtime/cpu/PeakLoops.h"

#include <immintrin.h>

namespace tiletune::inline runtime_cpu {

/// `Simd` has the types Floats and Integers, and the functions multiplyAdd and stream.
template <typename Simd>
struct PeakLoopBodies {
  using Floats = Simd::Floats;
  using Integers = Simd::Integers;
  static constexpr std::size_t lineBytes = 64;
  /// Enough independent results to hide the latency of two pipelines.
  static constexpr int chains = 12;

  /// Has the compiler compute `value`, and forget what it is.
  template <typename Vector>
  static void keep(Vector &value) {
    asm volatile("" : "+v"(value));
  }

  template <bool Reads, bool Writes, std::size_t StepBytes>
  [[gnu::always_inline]] static void step(std::byte *to, const std::byte *from, std::size_t start,
                                          AccessPattern pattern, Integers &value) {
    constexpr std::size_t prefetchBytes = StepBytes == lineBytes ? 512 : 1024;
    constexpr int locality = StepBytes == lineBytes ? 3 : 2;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < StepBytes; i += sizeof value) {
      const std::size_t at = start + i;
      if (pattern.prefetches && i % lineBytes == 0)
        __builtin_prefetch((Reads ? from : to) + at + prefetchBytes, 0, locality);
      if (Reads)
        value = *reinterpret_cast<const Integers *>(from + at);
      keep(value);
      if (Writes && pattern.bypassesCache)
        Simd::stream(reinterpret_cast<Integers *>(to + at), value);
      else if (Writes)
        *reinterpret_cast<Integers *>(to + at) = value;
    }
  }

  template <bool Reads, bool Writes, std::size_t StepBytes = 4 * lineBytes>
  static void moveIn(std::byte *to, const std::byte *from, std::size_t bytes,
                     AccessPattern pattern) {
    const std::size_t part = bytes / pattern.streams;
    Integers value = Integers() + 1;
    for (std::size_t done = 0; done < part; done += StepBytes)
      for (std::size_t start = done; start < bytes; start += part)
        step<Reads, Writes, StepBytes>(to, from, start, pattern, value);
    if (pattern.bypassesCache)
      _mm_sfence();
  }

  static void move(std::byte *to, const std::byte *from, std::size_t bytes, AccessPattern pattern) {
    if (pattern.readsByLine)
      moveIn<true, false, lineBytes>(to, from, bytes, pattern);
    else if (!to)
      moveIn<true, false>(to, from, bytes, pattern);
    else if (!from)
      moveIn<false, true>(to, from, bytes, pattern);
    else
      moveIn<true, true>(to, from, bytes, pattern);
  }

  template <typename Vector, Vector (*Step)(Vector, Vector)>
  static double repeat(std::size_t rounds) {
    Vector sums[chains] = {}; // NOLINT(modernize-avoid-c-arrays): std::array has inline functions.
    Vector term = Vector() + 1;
    keep(term);
    for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (Vector &sum : sums) {
        sum = Step(sum, term);
        keep(sum);
      }
    }
    return static_cast<double>(rounds * sizeof sums);
  }

  static Integers add(Integers sum, Integers term) { return sum + term; }

  static constexpr PeakLoops loops = {move, repeat<Floats, Simd::multiplyAdd>,
                                      repeat<Integers, add>};
};

} // namespace tiletune::inline runtime_cpu
