#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

namespace tiletune::inline runtime_emulator {

/// A call's arguments, and afterwards the fields of its result.
using Slots = std::uint64_t *;

template <typename T>
T slotAs(const std::uint64_t &slot) {
  T value;
  std::memcpy(static_cast<void *>(&value), &slot, sizeof value);
  return value;
}

template <typename T>
std::uint64_t toSlot(T value) {
  std::uint64_t slot = 0;
  std::memcpy(&slot, &value, sizeof value);
  return slot;
}

/// "fma.rn.f" gives fma, rn and f.
std::vector<std::string_view> wordsOf(std::string_view name);

/// The arithmetic that libdevice is made of. `name` is an intrinsic's without "llvm.nvvm.", or
/// "asm " and an instruction. Null if it is none of them. Approximate operations come out exact.
std::function<void(Slots)> findScalarIntrinsic(std::string_view name);

} // namespace tiletune::inline runtime_emulator
