#include "runtime/verify/Values.h"

#include <cstring>

namespace tiletune::inline runtime_verify {

bool haveSameBytes(const HostMemory &a, const HostMemory &b) {
  return &a == &b || std::memcmp(a.bytes().data(), b.bytes().data(), a.bytes().size()) == 0;
}

std::vector<double> sampleOf(ElementType type, const HostMemory &memory) {
  const std::size_t size = sizeOf(type);
  const std::size_t count = memory.bytes().size() / size;
  std::vector<double> values;
  for (std::size_t i = 0; i < count; i += (count / 65521) | 1U)
    values.push_back(readElement(type, &memory.bytes()[i * size]));
  return values;
}

double typicalMagnitude(ElementType type, const HostMemory &memory) {
  std::vector<double> values = sampleOf(type, memory);
  std::erase_if(values, [](double value) { return !std::isfinite(value) || value == 0; });
  if (values.empty())
    return 0;
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle, {}, [](double value) { return std::abs(value); });
  return std::abs(*middle);
}

bool differsFromZeros(ElementType type, const Expectation &expected) {
  const Tolerance tolerance = expected.tolerance.value_or(Tolerance());
  return !allValues(type, *expected.after, [&](double value) {
    return !std::isfinite(value) ||
           std::abs(value) <= tolerance.absolute + (tolerance.relative * std::abs(value));
  });
}

} // namespace tiletune::inline runtime_verify
