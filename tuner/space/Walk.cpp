#include "tuner/space/Walk.h"

#include "core/Error.h"
#include "core/Interrupt.h"

#include <algorithm>
#include <utility>

namespace tiletune::inline tuner_space {

std::vector<std::size_t> parametersOf(const Space &space, const Formula &constraint) {
  std::vector<std::size_t> parameters;
  for (const std::size_t variable : constraint.variables())
    if (variable >= space.problem.size())
      parameters.push_back(variable - space.problem.size());
  return parameters;
}

Walk::Walk(const Space &space, std::vector<std::size_t> parameters)
    : space(&space), current(space.parameters.size()), variables(space.variables(current)) {
  for (const Value &value : variables)
    integers.push_back(IntegerTest::encode(value));
  struct Pending {
    const Formula *constraint;
    std::vector<std::size_t> unbound;
  };
  std::vector<Pending> pending;
  for (const Formula &constraint : space.constraints)
    if (std::vector<std::size_t> used = parametersOf(space, constraint);
        !used.empty() && std::ranges::find(parameters, used[0]) != parameters.end())
      pending.push_back({&constraint, std::move(used)});
  const auto combinations = [&](const Pending &candidate) {
    double count = 1;
    for (const std::size_t parameter : candidate.unbound)
      count *= static_cast<double>(space.parameters[parameter].values.size());
    return count;
  };
  std::vector<std::size_t> ranks(variables.size());
  // Work toward the constraint that can be applied soonest, so that it prunes early.
  while (!parameters.empty()) {
    const std::size_t chosen =
        pending.empty() ? parameters[0]
                        : std::ranges::min_element(pending, {}, combinations)->unbound[0];
    Level &level = levels.emplace_back(Level{chosen});
    for (const Value &value : space.parameters[chosen].values)
      level.integers.push_back(IntegerTest::encode(value));
    ranks[space.problem.size() + chosen] = levels.size();
    std::erase(parameters, chosen);
    for (Pending &candidate : pending) {
      const bool uses = std::erase(candidate.unbound, chosen) > 0;
      level.isUsedLater |= uses && !candidate.unbound.empty();
      if (candidate.unbound.empty())
        level.checks.push_back({candidate.constraint, {*candidate.constraint->tree(), ranks}});
    }
    std::erase_if(pending, [](const Pending &candidate) { return candidate.unbound.empty(); });
  }
}

bool Walk::evaluate(const Formula &constraint) {
  throwIfInterrupted();
  for (const std::size_t variable : constraint.variables())
    if (const std::size_t at = variable - space->problem.size(); variable >= space->problem.size())
      variables[variable] = space->parameters[at].values[current[at]];
  return constraint.evaluate(variables).truthy();
}

bool Walk::bind(std::size_t at, std::uint32_t value) {
  if (++stepCount % 4096 == 0)
    throwIfInterrupted();
  Level &level = levels[at];
  current[level.parameter] = value;
  integers[space->problem.size() + level.parameter] = level.integers[value];
  level.broken = nullptr;
  for (auto &[constraint, shortcut] : level.checks) {
    try {
      if (const std::optional<bool> holds = shortcut.holds(integers);
          holds ? *holds : evaluate(*constraint))
        continue;
      if (at >= obstacleDepth && (at > obstacleDepth || !obstacle || constraint > obstacle)) {
        obstacle = constraint;
        obstacleDepth = at;
      }
      return false;
    } catch (const InputError &) {
      level.broken = level.broken ? level.broken : constraint;
    }
  }
  return true;
}

void Walk::throwIfBroken() {
  for (const Level &level : levels)
    if (level.broken)
      evaluate(*level.broken);
}

bool Walk::next(std::uint64_t stepLimit) {
  if (levels.empty())
    return !std::exchange(done, true);
  while (!done && stepCount < stepLimit) {
    Level &level = levels[depth];
    if (level.nextValue == level.integers.size()) {
      level.nextValue = 0;
      done = depth == 0;
      depth -= done ? 0 : 1;
    } else if (bind(depth, level.nextValue++)) {
      if (depth + 1 == levels.size()) {
        throwIfBroken();
        return true;
      }
      ++depth;
    }
  }
  return false;
}

std::optional<double> Walk::countFrom(std::size_t at, std::uint64_t stepLimit) {
  if (at == levels.size())
    return 1;
  const Level &level = levels[at];
  double total = 0;
  std::optional<double> below;
  for (std::uint32_t value = 0; value < level.integers.size(); ++value) {
    const bool isValid = bind(at, value);
    if (stepCount > stepLimit || (isValid && level.broken))
      return std::nullopt;
    if (!isValid)
      continue;
    if (!below || level.isUsedLater)
      below = countFrom(at + 1, stepLimit);
    if (!below)
      return std::nullopt;
    total += *below;
  }
  return total;
}

/// Returns how many values were valid.
std::size_t Walk::bindAnyValid(std::size_t at, Random &random) {
  const std::size_t count = levels[at].integers.size();
  const bool free = levels[at].checks.empty();
  std::vector<std::uint32_t> valid;
  for (std::uint32_t value = 0; value < count && !free; ++value)
    if (bind(at, value))
      valid.push_back(value);
  const std::size_t choices = free ? count : valid.size();
  if (choices > 0) {
    const auto choice = static_cast<std::uint32_t>(randomBelow(random, choices));
    bind(at, free ? choice : valid[choice]);
  }
  return choices;
}

double Walk::descend(Random &random) {
  double weight = 1;
  for (std::size_t at = 0; at < levels.size() && weight > 0; ++at) {
    projected += weight * static_cast<double>(levels[at].integers.size());
    weight *= static_cast<double>(bindAnyValid(at, random));
  }
  if (weight > 0)
    throwIfBroken();
  return weight;
}

bool Walk::draw(Random &random) {
  for (std::size_t at = 0; at < levels.size(); ++at) {
    const std::size_t count = levels[at].integers.size();
    bool bound = false;
    for (std::size_t tries = 0; !bound && tries <= count / 4; ++tries)
      bound = bind(at, static_cast<std::uint32_t>(randomBelow(random, count)));
    if (!bound && bindAnyValid(at, random) == 0)
      return false;
  }
  throwIfBroken();
  return true;
}

} // namespace tiletune::inline tuner_space
