#include "tuner/space/ValidSet.h"

#include "core/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace tiletune::inline tuner_space {
namespace {

constexpr std::size_t maxListedPositions = std::size_t{4} << 20;
constexpr std::size_t enoughRows = 200;
constexpr std::size_t mostRowsKept = 20'000;
constexpr std::uint64_t samplingEffort = 2'000'000;

[[noreturn]] void failAsEmpty(const Space &space, const Formula &obstacle, bool certain) {
  obstacle.fail(fmt::format("{}{}{}: '{}' rules out every configuration that is left; loosen it or "
                            "add values, and check any --set",
                            certain ? "the space is empty" : "the space seems empty",
                            space.problem.empty() ? "" : " for ", describe(space.problem),
                            abbreviate(obstacle.text(), 100)));
}

/// The parameters that constraints tie together, by the first of each group.
std::map<std::size_t, std::vector<std::size_t>> groupsOf(const Space &space) {
  std::vector<std::size_t> labels(space.parameters.size());
  std::iota(labels.begin(), labels.end(), 0);
  for (const Formula &constraint : space.constraints) {
    const std::vector<std::size_t> used = parametersOf(space, constraint);
    if (used.empty() && !constraint.evaluate(space.variables(Config(labels.size()))).truthy())
      failAsEmpty(space, constraint, true);
    for (const std::size_t parameter : used) {
      const auto [kept, dropped] = std::minmax({labels[used[0]], labels[parameter]});
      std::ranges::replace(labels, dropped, kept);
    }
  }
  std::map<std::size_t, std::vector<std::size_t>> groups;
  for (std::size_t parameter = 0; parameter < labels.size(); ++parameter)
    groups[labels[parameter]].push_back(parameter);
  return groups;
}

} // namespace

Count countValid(const Space &space, std::uint64_t effort) {
  double size = 1;
  for (const auto &[label, parameters] : groupsOf(space))
    size *= size == 0 ? 0 : Walk(space, parameters).count(effort / 20).value_or(0);
  if (size > 0)
    return {size, size < 0x1p53};
  // Listing estimates what is too large, and explains what is wrong.
  const ValidSet valid(space, effort);
  return {valid.size(), valid.isCounted()};
}

double valueDistance(const Value &a, const Value &b) {
  if (a == b)
    return 0;
  if (!a.isNumber() || !b.isNumber())
    return 2;
  const auto scale = [](double x) { return std::copysign(std::log2(1 + std::abs(x)), x); };
  return std::abs(scale(a.number()) - scale(b.number())) + 1e-3;
}

void ValidSet::Group::append(const Config &config) {
  for (const std::size_t parameter : parameters)
    rows.push_back(config[parameter]);
}

void ValidSet::Group::assign(std::size_t row, Config &config) const {
  for (std::size_t i = 0; i < parameters.size(); ++i)
    config[parameters[i]] = rows[(row * parameters.size()) + i];
}

std::size_t ValidSet::Group::rowOf(const Config &config) const {
  Config wanted(parameters.size());
  std::ranges::transform(parameters, wanted.begin(), [&](std::size_t i) { return config[i]; });
  return *std::ranges::partition_point(sorted, [&](std::uint32_t row) {
    return std::ranges::lexicographical_compare(rowAt(row), wanted);
  });
}

ValidSet::ValidSet(const Space &space, std::uint64_t effort) : definition(&space) {
  for (auto &[label, parameters] : groupsOf(space))
    list(groups.emplace_back(Group{std::move(parameters)}), effort);
}

ValidSet::ValidSet(const Space &space, std::span<const Config> configs)
    : definition(&space), given(configs.begin(), configs.end()) {
  if (space.parameters.empty())
    return;
  Group &group = groups.emplace_back(Group{.size = static_cast<double>(configs.size())});
  group.parameters.resize(space.parameters.size());
  std::iota(group.parameters.begin(), group.parameters.end(), 0);
  for (const Config &config : configs)
    group.append(config);
}

bool ValidSet::contains(const Config &config) const {
  return (given.empty() ? space().satisfiesConstraints(config) : given.contains(config)) &&
         isInShard(config);
}

ValidSet::ValidSet(ValidSet whole, Shard part) : ValidSet(std::move(whole)) {
  kept = part;
  if (kept.isWhole() || !isIndexed())
    return;
  for (Group &group : groups) {
    group.sorted.resize(group.rowCount());
    std::iota(group.sorted.begin(), group.sorted.end(), 0);
    std::ranges::sort(group.sorted, std::ranges::lexicographical_compare,
                      [&](std::uint32_t row) { return group.rowAt(row); });
  }
}

bool ValidSet::isInShard(const Config &config) const {
  if (kept.isWhole())
    return true;
  if (!isIndexed())
    return kept.owns(ConfigHash()(config) / 2);
  std::uint64_t index = 0;
  for (const Group &group : groups)
    index = (index * group.rowCount()) + group.rowOf(config);
  return kept.owns(index);
}

/// Estimates a group's size by random descents, and keeps the rows that they reach.
ValidSet::Group ValidSet::survey(const std::vector<std::size_t> &parameters) const {
  Group group{.parameters = parameters, .counted = false, .listed = false};
  Walk probe(space(), parameters);
  Random random(0);
  double descents = 0;
  // It goes on longer where valid configurations are rare.
  const auto stepLimit = [&] {
    return group.rowCount() < enoughRows ? samplingEffort : samplingEffort / 8;
  };
  for (; probe.steps() < stepLimit() && group.rowCount() < mostRowsKept; ++descents) {
    const double weight = probe.descend(random);
    group.size += weight;
    if (weight > 0)
      group.append(probe.config());
  }
  group.size = std::ceil(group.size / descents);
  group.steps = probe.projectedSteps() / descents;
  return group;
}

void ValidSet::list(Group &group, std::uint64_t effort) const {
  Walk all(space(), group.parameters);
  const auto walkUpTo = [&](std::uint64_t steps) {
    for (; all.next(steps); ++group.size)
      if (group.rows.size() < maxListedPositions)
        group.append(all.config());
  };
  walkUpTo(std::min(effort / 20, samplingEffort));
  std::optional<Group> surveyed;
  if (!all.finished()) {
    // A walk that cannot end is wasted, unless it is the only hope of a valid configuration.
    surveyed = survey(group.parameters);
    if (surveyed->steps < 2 * static_cast<double>(effort) || surveyed->rows.empty())
      walkUpTo(effort);
  }
  group.counted = all.finished();
  group.listed = group.counted && static_cast<double>(group.rowCount()) == group.size;
  if (!group.listed) {
    // The first rows of a walk are all alike; `nearest` is better served by scattered ones.
    const Group scattered = surveyed ? *surveyed : survey(group.parameters);
    // Where those are rare, the walk's are all that there is to draw from.
    const std::size_t kept = scattered.rowCount() < enoughRows ? mostRowsKept : 1;
    group.rows.resize(std::min(group.rows.size(), kept * group.parameters.size()));
    group.rows.insert(group.rows.end(), scattered.rows.begin(), scattered.rows.end());
    group.rows.shrink_to_fit();
    group.probe = std::make_shared<Walk>(space(), group.parameters);
    if (!group.counted)
      group.size = std::max(group.size, scattered.size);
  }
  if (group.rows.empty())
    failAsEmpty(space(), *all.lastObstacle(), group.counted);
}

double ValidSet::size() const {
  return isIndexed() ? static_cast<double>(kept.shareOf(static_cast<std::uint64_t>(wholeSize())))
                     : std::ceil(wholeSize() / static_cast<double>(kept.count));
}

double ValidSet::wholeSize() const {
  double size = 1;
  for (const Group &group : groups)
    size *= group.size;
  return size;
}

bool ValidSet::wholeIsCounted() const {
  return wholeSize() < 0x1p53 && std::ranges::all_of(groups, &Group::counted);
}

bool ValidSet::isCounted() const { return kept.isWhole() ? wholeIsCounted() : isIndexed(); }

bool ValidSet::isIndexed() const {
  return wholeIsCounted() && std::ranges::all_of(groups, &Group::listed);
}

Config ValidSet::at(std::uint64_t index) const {
  index = kept.itemIn(index);
  Config config(space().parameters.size());
  for (auto group = groups.rbegin(); group != groups.rend(); ++group) {
    group->assign(index % group->rowCount(), config);
    index /= group->rowCount();
  }
  return config;
}

Config ValidSet::sample(Random &random) const {
  if (!kept.isWhole() && isIndexed() && size() > 0)
    return at(randomBelow(random, static_cast<std::uint64_t>(size())));
  Config config = sampleWhole(random);
  for (std::uint64_t left = 20 * kept.count; left > 0 && !isInShard(config); --left)
    config = sampleWhole(random);
  return config;
}

Config ValidSet::sampleWhole(Random &random) const {
  Config config(space().parameters.size());
  for (const Group &group : groups) {
    group.assign(randomBelow(random, group.rowCount()), config);
    if (group.listed)
      continue;
    Walk &probe = *group.probe;
    for (const std::uint64_t limit = probe.steps() + (samplingEffort / 1000);
         probe.steps() < limit;) {
      if (!probe.draw(random))
        continue;
      for (const std::size_t parameter : group.parameters)
        config[parameter] = probe.config()[parameter];
      break;
    }
  }
  return config;
}

Walk ValidSet::walk() const {
  std::vector<std::size_t> all(space().parameters.size());
  std::iota(all.begin(), all.end(), 0);
  return {space(), all};
}

Config ValidSet::nearest(const Bindings &wanted) const {
  if (const std::optional<Config> exact = space().find(wanted); exact && contains(*exact))
    return *exact;
  std::vector<std::vector<double>> distances;
  for (const Parameter &parameter : space().parameters) {
    const Value *goal = lookup(wanted, parameter.name);
    distances.emplace_back();
    for (const Value &value : parameter.values)
      distances.back().push_back(goal ? valueDistance(*goal, value) : 0);
  }
  Config config(space().parameters.size());
  Config candidate = config;
  for (const Group &group : groups) {
    double least = INFINITY;
    for (std::size_t row = 0; row < group.rowCount(); ++row) {
      group.assign(row, candidate);
      double total = 0;
      for (const std::size_t i : group.parameters)
        total += distances[i][candidate[i]];
      if (total < least) {
        least = total;
        group.assign(row, config);
      }
    }
  }
  return config;
}

} // namespace tiletune::inline tuner_space
