#include "tuner/run/GroupTuning.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "tuner/run/GroupJson.h"
#include "tuner/run/GroupSpace.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace tiletune::inline tuner_run {
namespace {

using namespace std::chrono_literals;

class GroupTuning {
public:
  GroupTuning(DeviceTuner &tuner, const SearchTask &whole)
      : tuner(tuner), whole(whole), problem(instantiate(whole.file, whole.problem, whole.set)),
        time(std::get_if<Seconds>(&whole.budget)), chosen(problem.preferred.value_or(whole.set)) {}

  Summary run() {
    Summary summary = runWhole({}, 2s);
    const std::size_t trials = trialsOf(whole.budget).value_or(SIZE_MAX);
    if (summary.interrupted || trials <= 2)
      return summary;
    // The second run of the whole finds the reference's results in the cache.
    const Seconds first = tuner.now() - start;
    left = time ? (*time - first - std::max<Seconds>(0.6 * first, 0.1 * *time)).count()
                : static_cast<double>(trials - 2);
    std::vector<GroupSummary> groups;
    try {
      tuneGroups(groups);
      if (!groups.empty()) {
        const Summary before = summary;
        summary = runWhole({chosen}, time ? *time / 2 : 20s);
        summary.reused -= std::min(summary.reused, before.tried - before.reused);
      }
    } catch (const Interrupted &) {
      summary.interrupted = true;
    }
    summary.groups = std::move(groups);
    if (summary.interrupted) {
      summary.stopped = StopReason::Interrupted;
    } else if (!summary.groups.empty()) {
      summary.stopped = stopReason();
      recordGroups(whole.database, summary.study.id, dumpJson(groupsToJson(summary)));
    }
    return summary;
  }

private:
  struct Part {
    FusionGroup group;
    SpaceFile space;
    double weight = 0; ///< How much time a search may save.
  };

  StopReason stopReason() const {
    if (stops.size() == 1)
      return *stops.begin();
    return automatic ? StopReason::Converged : StopReason::Budget;
  }

  Summary runWhole(std::vector<Bindings> configs, Seconds budget) {
    SearchTask task = whole;
    task.budget = budget;
    task.only = std::move(configs);
    Summary summary = tuner.search(task);
    summary.stopped = summary.interrupted ? StopReason::Interrupted : StopReason::Budget;
    return summary;
  }

  std::vector<Part> findParts() {
    std::vector<Part> parts;
    for (FusionGroup &group : tuner.outline(whole.file, problem).groups) {
      if (std::ranges::count(whole.file.groups, group.name) == 0)
        continue;
      SpaceFile space = cutOutGroup(whole.file, problem, group, tuner.machine());
      // Little is left to gain in a group that has been searched before.
      const auto stored =
          static_cast<double>(automatic ? 0 : tuner.countStored(space, whole.database));
      const double weight =
          group.cost * static_cast<double>(group.count) / (1 + (stored * stored / 16));
      parts.push_back({std::move(group), std::move(space), weight});
    }
    for (const Parameter &parameter : problem.space.parameters)
      if (parameter.values.size() > 1 &&
          std::ranges::none_of(whole.file.groups, [&](const std::string &name) {
            return parameter.name.starts_with(name + "_");
          }))
        whole.events.warnOnce(fmt::format(
            R"(the parameter '{}' belongs to no group, so it keeps its default; without "groups" it is searched)",
            parameter.name));
    // What the small ones leave of their shares goes to the large ones.
    std::ranges::sort(parts, {},
                      [](const Part &part) { return std::pair(part.weight, part.group.name); });
    return parts;
  }

  void tuneGroups(std::vector<GroupSummary> &groups) {
    const std::vector<Part> parts = left > 0 ? findParts() : std::vector<Part>();
    if (left <= 0)
      whole.events.warn(
          "verifying the default has taken the budget, so no group was tuned; a rerun continues");
    double weights = 0;
    for (const Part &part : parts)
      weights += part.weight;
    for (const Part &part : parts) {
      const double share = part.weight / std::max(weights, part.weight);
      weights -= automatic ? 0 : part.weight;
      groups.push_back(tuneGroup(part, budgetOf(part, share)));
    }
    std::ranges::sort(groups, {}, [](const GroupSummary &group) {
      return std::pair(group.name.size(), group.name);
    });
  }

  /// Each group gets at least its default timed.
  Budget budgetOf(const Part &part, double share) {
    constexpr double leastSeconds = 2;
    if (automatic)
      return AutoBudget{automatic->share * share};
    const double amount = std::max(0.0, left) * share;
    if (time && amount >= leastSeconds)
      return Seconds(amount);
    const std::size_t stored = tuner.countStored(part.space, whole.database);
    return std::max<std::size_t>(1, stored + (time ? 0 : std::lround(amount)));
  }

  GroupSummary tuneGroup(const Part &part, const Budget &budget) {
    const FusionGroup &group = part.group;
    whole.events.say(fmt::format("{}: {}", group.name, group.description));
    // The whole has had its warnings, and a group alone may be harder to verify.
    EventSink quiet([&](const Event &event) {
      if (std::holds_alternative<TrialEvent>(event))
        whole.events.emit(event);
    });
    const SearchTask task{part.space,
                          part.space.problems[0],
                          bindingsOfGroup(whole.set, group.name),
                          budget,
                          quiet,
                          whole.database,
                          whole.run};
    GroupSummary result{group.name, group.description, group.count};
    const Seconds begin = tuner.now();
    try {
      const Summary summary = tuner.search(task);
      if (summary.interrupted)
        throw Interrupted();
      result.tried = summary.tried;
      result.study = summary.study;
      stops.insert(summary.stopped);
      left -= time ? 0 : static_cast<double>(summary.tried - summary.reused);
      if (summary.best)
        adopt(result.best.emplace(summary.best->trial), group.name);
    } catch (const InputError &error) {
      whole.events.warn(fmt::format("{} keeps its default, since it cannot be tuned alone: {}",
                                    group.name, error.what()));
    }
    left -= time ? (tuner.now() - begin).count() : 0;
    return result;
  }

  void adopt(const Trial &winner, const std::string &group) {
    for (const auto &[name, value] : winner.config) {
      const std::string full = fmt::format("{}_{}", group, name);
      std::erase_if(chosen, [&](const Binding &binding) { return binding.name == full; });
      chosen.push_back({full, value});
    }
  }

  DeviceTuner &tuner;
  const SearchTask &whole;
  Problem problem;
  const Seconds *time; ///< Null unless the budget is a time.
  const AutoBudget *automatic = std::get_if<AutoBudget>(&whole.budget);
  std::set<StopReason> stops; ///< Of the groups.
  Seconds start = tuner.now();
  double left = 0; ///< Of the groups' budget, in seconds or in trials.
  Bindings chosen;
};

} // namespace

Summary tuneInGroups(DeviceTuner &tuner, const SearchTask &whole) {
  return GroupTuning(tuner, whole).run();
}

} // namespace tiletune::inline tuner_run
