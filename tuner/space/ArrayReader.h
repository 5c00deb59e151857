#pragma once

#include "core/Signature.h"

#include <filesystem>

namespace tiletune::inline tuner_space {

/// The arrays of a problem reach its runners in one message, which may have 1 GiB.
inline constexpr std::size_t maxArrayBytes = std::size_t{1000} << 20;

struct Array {
  ElementType type = ElementType::F32; ///< An unsigned integer has the signless type of its width.
  std::vector<std::int64_t> shape;
  std::string bytes; ///< Little-endian and in row-major order. An i1 is a byte of 0 or 1.
};

/// Reads a .npy file, or the named tensor of a .safetensors file; their contents tell them apart.
/// Throws an InputError that starts with the path and names the cause.
Array readArray(const std::filesystem::path &path, const std::optional<std::string> &tensor);

} // namespace tiletune::inline tuner_space
