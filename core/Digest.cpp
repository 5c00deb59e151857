#include "core/Digest.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace tiletune::inline core {
namespace {

std::string hashOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace

std::string digest(std::initializer_list<std::string_view> parts) {
  std::string hashes;
  for (std::string_view part : parts)
    hashes += hashOf(part);
  return hashOf(hashes);
}

} // namespace tiletune::inline core
