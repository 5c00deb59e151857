#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_emulator_machine {

/// The emulator's form of the 128 bytes of a tensor map, which the driver keeps opaque.
struct EncodedTensorMap {
  static constexpr std::size_t mostDimensions = 5;
  static constexpr std::uint64_t validMark = 0x70616d726f736e74;

  /// Throws KernelFailure if `map` breaks a rule of cuTensorMapEncodeTiled.
  static EncodedTensorMap of(const TensorMap &map, Address buffer);

  std::uint64_t mark = 0;
  std::uint64_t unused = 0; ///< CUTLASS changes a bit here, for a fault of some drivers.
  Address base = 0;
  std::array<std::int64_t, mostDimensions> sizes{};
  std::array<std::int64_t, mostDimensions> strides{}; ///< In bytes. The first is an element's size.
  std::array<std::uint16_t, mostDimensions> box{};
  std::uint16_t rank = 0;
  std::uint16_t swizzleBytes = 0;
  std::array<std::uint8_t, 10> padding{};
};
static_assert(sizeof(EncodedTensorMap) == 128);

/// Where TMA and wgmma keep the byte that would be at `address` in shared memory without a swizzle.
inline Address swizzled(Address address, unsigned swizzleBytes) {
  return swizzleBytes == 0 ? address : address ^ ((address >> 3U) & (swizzleBytes - 16));
}

} // namespace tiletune::inline runtime_emulator_machine
