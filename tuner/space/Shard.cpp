#include "tuner/space/Shard.h"

#include "core/Error.h"
#include "core/Text.h"

#include <fmt/format.h>

#include <regex>

namespace tiletune::inline tuner_space {

std::uint64_t Shard::itemIn(std::uint64_t round) const {
  // SplitMix64's finalizer. It leaves the first round as it is.
  std::uint64_t mixed = (round ^ (round >> 30U)) * 0xbf58476d1ce4e5b9U;
  mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebU;
  mixed ^= mixed >> 31U;
  return (round * count) + ((index + (mixed % count)) % count);
}

Shard parseShard(const std::string &text) {
  std::smatch match;
  if (text.size() > 20 || !std::regex_match(text, match, std::regex(R"((\d{1,6})/(\d{1,6}))")))
    throw InputError(fmt::format("--shard: expected I/N, such as 0/8, with N below a million, "
                                 "not '{}'",
                                 abbreviate(text, 40)));
  const Shard shard{std::stoull(match[1]), std::stoull(match[2])};
  if (shard.index >= shard.count)
    throw InputError(fmt::format("--shard {}: in I/N, I counts from 0 and stays below N", text));
  return shard;
}

} // namespace tiletune::inline tuner_space
