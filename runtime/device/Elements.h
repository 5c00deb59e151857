#pragma once

#include "core/Signature.h"

#include <cstddef>
#include <span>

namespace tiletune::inline runtime_device {

/// Exact, but for integers beyond 2^53.
double readElement(ElementType type, const std::byte *element);
/// The same for all the elements in `bytes`.
void readElements(ElementType type, std::span<const std::byte> bytes, std::vector<double> &values);
/// Rounds to the nearest float; an integer is rounded down and kept within its type.
void writeElement(ElementType type, std::byte *element, double value);
/// The largest finite value.
double largestOf(ElementType type);
/// The gap between zero and the next value.
double smallestOf(ElementType type);
/// The gap between one and the next value of a float type.
double epsilonOf(ElementType type);
/// The value with enough digits to tell it from its neighbours.
std::string describeElement(ElementType type, const std::byte *element);

} // namespace tiletune::inline runtime_device
