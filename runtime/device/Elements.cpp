#include "runtime/device/Elements.h"

#include "runtime/device/FloatFormat.h"

#include <fmt/format.h>

#include <Eigen/Core>
#include <cstring>

namespace tiletune::inline runtime_device {
namespace {

template <const FloatFormat &Format>
struct ByteFloat {
  static constexpr const FloatFormat &format = Format;

  ByteFloat() = default;
  explicit ByteFloat(double value) : bits(Format.encode(value)) {}
  explicit operator double() const { return Format.decode(bits); }

  std::uint8_t bits = 0;
};

/// Calls `action` with a zero of the C++ type that holds an element.
template <typename Action>
auto withType(ElementType type, const Action &action) {
  switch (type) {
  case ElementType::I1:
    return action(std::uint8_t{});
  case ElementType::I8:
    return action(std::int8_t{});
  case ElementType::I16:
    return action(std::int16_t{});
  case ElementType::I32:
    return action(std::int32_t{});
  case ElementType::I64:
    return action(std::int64_t{});
  case ElementType::F16:
    return action(Eigen::half(0.0F));
  case ElementType::BF16:
    return action(Eigen::bfloat16(0.0F));
  case ElementType::F32:
    return action(float{});
  case ElementType::F8E4M3FN:
    return action(ByteFloat<e4m3Format>());
  case ElementType::F8E5M2:
    return action(ByteFloat<e5m2Format>());
  case ElementType::F64:
    break;
  }
  return action(double{});
}

template <typename T>
T load(const std::byte *element) {
  T value;
  std::memcpy(static_cast<void *>(&value), element, sizeof value);
  return value;
}

} // namespace

double readElement(ElementType type, const std::byte *element) {
  return withType(type, [&]<typename T>(T) { return static_cast<double>(load<T>(element)); });
}

void readElements(ElementType type, std::span<const std::byte> bytes, std::vector<double> &values) {
  withType(type, [&]<typename T>(T) {
    values.resize(bytes.size() / sizeof(T));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<double>(load<T>(&bytes[i * sizeof(T)]));
  });
}

void writeElement(ElementType type, std::byte *element, double value) {
  withType(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>)
      value = std::clamp(std::floor(value), static_cast<double>(std::numeric_limits<T>::min()),
                         std::min(largestOf(type), std::nextafter(0x1p63, 0)));
    const auto rounded = static_cast<T>(value);
    std::memcpy(element, &rounded, sizeof rounded);
  });
}

double largestOf(ElementType type) {
  if (type == ElementType::I1)
    return 1;
  return withType(type, []<typename T>(T) {
    if constexpr (requires { T::format; })
      return T::format.largest();
    else
      return static_cast<double>(std::numeric_limits<T>::max());
  });
}

double smallestOf(ElementType type) {
  const std::array<std::byte, sizeof(double)> lowestBit = {std::byte{1}};
  return readElement(type, lowestBit.data());
}

double epsilonOf(ElementType type) {
  return withType(type, []<typename T>(T) {
    if constexpr (requires { T::format; })
      return FloatFormat::powerOfTwo(-T::format.fractionBits);
    else
      return static_cast<double>(std::numeric_limits<T>::epsilon());
  });
}

std::string describeElement(ElementType type, const std::byte *element) {
  return withType(type, [&]<typename T>(T) {
    if constexpr (std::is_arithmetic_v<T>)
      return fmt::format("{}", load<T>(element));
    else
      return fmt::format("{:.5g}", static_cast<double>(load<T>(element)));
  });
}

} // namespace tiletune::inline runtime_device
