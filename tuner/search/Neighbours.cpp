#include "tuner/search/Neighbours.h"

namespace tiletune::inline tuner_search {
namespace {

constexpr std::uint32_t mostValues = 16;
constexpr std::size_t mostNeighbours = 48;
constexpr int repairsTried = 4;

/// Another of `count` positions. A distance is about as likely to be 1 as 2 to 3, or 4 to 7.
std::uint32_t otherPosition(std::uint32_t position, std::size_t count, Random &random) {
  for (;;) {
    const auto distance =
        static_cast<std::int64_t>(std::pow(static_cast<double>(count), randomShare(random)));
    const std::int64_t other = position + (randomBelow(random, 2) == 0 ? distance : -distance);
    if (other >= 0 && std::cmp_less(other, count))
      return static_cast<std::uint32_t>(other);
  }
}

/// `config` if it is valid, else perhaps a mutation of it that is, and keeps `parameter`.
std::optional<Config> repaired(const ValidSet &valid, const Config &config, std::size_t parameter,
                               Random &random) {
  if (valid.contains(config))
    return config;
  for (int attempt = 0; attempt < repairsTried; ++attempt)
    if (Config other = mutated(valid.space(), config, random);
        other[parameter] == config[parameter] && valid.contains(other))
      return other;
  return std::nullopt;
}

} // namespace

std::vector<Config> neighbours(const ValidSet &valid, const Config &config, Random &random) {
  std::vector<std::pair<std::size_t, std::uint32_t>> changes;
  for (std::size_t parameter = 0; parameter < config.size(); ++parameter) {
    const std::size_t count = valid.space().parameters[parameter].values.size();
    for (std::uint32_t i = 0; i < std::min<std::size_t>(count, mostValues); ++i)
      if (count > mostValues || i != config[parameter])
        changes.emplace_back(
            parameter, count > mostValues ? otherPosition(config[parameter], count, random) : i);
  }
  keepSample(changes, 0, mostNeighbours, random);
  std::vector<Config> found;
  for (const auto &[parameter, position] : changes) {
    Config changed = config;
    changed[parameter] = position;
    if (std::optional<Config> neighbour = repaired(valid, changed, parameter, random))
      found.push_back(std::move(*neighbour));
  }
  return found;
}

Config mutated(const Space &space, Config config, Random &random) {
  std::vector<std::size_t> free;
  for (std::size_t parameter = 0; parameter < config.size(); ++parameter)
    if (space.parameters[parameter].values.size() > 1)
      free.push_back(parameter);
  if (free.empty())
    return config;
  const std::size_t parameter = free[randomBelow(random, free.size())];
  config[parameter] =
      otherPosition(config[parameter], space.parameters[parameter].values.size(), random);
  return config;
}

Config crossed(Config first, const Config &second, Random &random) {
  for (std::size_t parameter = 0; parameter < first.size(); ++parameter)
    if (randomBelow(random, 2) == 0)
      first[parameter] = second[parameter];
  return first;
}

} // namespace tiletune::inline tuner_search
