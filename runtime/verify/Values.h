#pragma once

// What the elements of a buffer are like.

#include "runtime/device/Elements.h"
#include "runtime/verify/Dataset.h"

#include <algorithm>

namespace tiletune::inline runtime_verify {

/// Calls `visit` with the elements of `a` and `b` at each place, until it returns false. Returns
/// whether it never did.
template <typename Visit>
bool allPairs(ElementType type, const HostMemory &a, const HostMemory &b, const Visit &visit) {
  constexpr std::size_t blockBytes = 8192;
  std::vector<double> first;
  std::vector<double> second;
  for (std::size_t at = 0; at < a.bytes().size(); at += blockBytes) {
    const std::size_t count = std::min(blockBytes, a.bytes().size() - at);
    readElements(type, a.bytes().subspan(at, count), first);
    readElements(type, b.bytes().subspan(at, count), second);
    if (!std::ranges::equal(first, second, std::cref(visit)))
      return false;
  }
  return true;
}

template <typename Holds>
bool allValues(ElementType type, const HostMemory &memory, const Holds &holds) {
  return allPairs(type, memory, memory, [&](double value, double) { return holds(value); });
}

bool haveSameBytes(const HostMemory &a, const HostMemory &b);

/// Some tens of thousands of the elements, evenly spaced.
std::vector<double> sampleOf(ElementType type, const HostMemory &memory);

/// The median of the magnitudes that are finite and not zero, from a sample. A mean would let a few
/// huge results excuse errors in all the others.
double typicalMagnitude(ElementType type, const HostMemory &memory);

/// Whether some result is finite and so far from zero that a kernel which writes zeros fails.
bool differsFromZeros(ElementType type, const Expectation &expected);

} // namespace tiletune::inline runtime_verify
