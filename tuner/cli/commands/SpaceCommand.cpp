// tune space F

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/formats/T1.h"
#include "tuner/init/Derive.h"
#include "tuner/run/DeviceSelection.h"
#include "tuner/search/Order.h"
#include "tuner/space/Problem.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {
namespace {

/// A few seconds' worth. Tuning settles for an estimate sooner.
constexpr std::uint64_t countingEffort = 100'000'000;

SpaceFile readForTarget(const std::string &name, const TunerOptions &options) {
  const SpaceSource space = loadSpace(findSpaceFile(name));
  if (isT1(space.json))
    return readT1(space.json, space.path);
  Console console;
  EventSink events(console.handler());
  const DeviceSelection devices(options, std::nullopt, events);
  if (const std::optional<Machine> machine = devices.knownMachine())
    return space.read(*machine);
  if (!space.dependsOnTarget())
    return space.read(anyMachine());
  const Machine machine = devices.startRunners()->device().machine;
  SpaceFile file = space.read(machine);
  console.say(fmt::format("target {}; --target chooses another", nameOf(machine.target)));
  return file;
}

void printConfigs(const SharedOptions &shared, const SpaceCommand &options, const ValidSet &valid,
                  JsonArrayPrinter &array) {
  const Order order = options.list ? listedOrder(valid) : randomOrder(valid, shared.tuning.seed);
  for (std::size_t count = 0; options.list || count < options.sample; ++count) {
    const std::optional<Config> config = order();
    if (!config)
      return;
    const Bindings bindings = valid.space().bindings(*config);
    if (shared.json)
      array.add({{"problem", toJson(valid.space().problem)}, {"config", toJson(bindings)}});
    else
      fmt::print("{}\n",
                 trim(printable(describe(valid.space().problem) + " " + describe(bindings))));
  }
}

void printCount(const SpaceFile &file, const Space &space, const Count &valid) {
  fmt::print("{}: {:.15g} declared, {}{:.15g} valid\n",
             trim(printable(file.name + " " + describe(space.problem))), space.declared(),
             valid.isExact ? "" : "an estimated ", valid.size);
  for (const Parameter &parameter : space.parameters)
    fmt::print("  {} ({}): {}\n", parameter.name, parameter.values.size(),
               printable(abbreviate(Value(parameter.values).text(), 100)));
}

} // namespace

int SpaceCommand::run(const SharedOptions &shared) const {
  const Bindings &settings = shared.tuning.set;
  const Shard shard = shared.tuning.shard;
  const SpaceFile file = readForTarget(spaceFile, shared.tuner);
  const bool countOnly = !list && sample == 0;
  JsonArrayPrinter configs;
  Json problems = Json::array();
  double declared = 0;
  double total = 0;
  double inShard = 0;
  bool isEstimate = false;
  for (const Bindings &bindings : selectProblems(file, settings)) {
    const Problem problem = instantiate(file, bindings, settings);
    if (!countOnly) {
      printConfigs(shared, *this, ValidSet(ValidSet(problem.space), shard), configs);
      continue;
    }
    const Count valid = countValid(problem.space, countingEffort);
    declared += problem.space.declared();
    total += valid.size;
    isEstimate |= !valid.isExact;
    problems.push_back({{"problem", toJson(bindings)},
                        {"declared", countToJson(problem.space.declared())},
                        {"valid", countToJson(valid.size)}});
    if (!shared.json)
      printCount(file, problem.space, valid);
    if (shard.isWhole())
      continue;
    const ValidSet part(ValidSet(problem.space), shard);
    inShard += part.size();
    problems.back()["in_shard"] = countToJson(part.size());
    if (!shared.json)
      fmt::print("  shard {}/{} has {}{:.15g} of them\n", shard.index, shard.count,
                 part.isCounted() ? "" : "about ", part.size());
  }
  if (shared.json && !countOnly) {
    configs.close();
  } else if (shared.json) {
    Json counts = {{"declared", countToJson(declared)}, {"valid", countToJson(total)}};
    if (!shard.isWhole())
      counts["in_shard"] = countToJson(inShard);
    if (isEstimate)
      counts["valid_is_estimate"] = true;
    if (problems.size() > 1)
      counts["problems"] = std::move(problems);
    printJson(counts);
  }
  return Success;
}

} // namespace tiletune::inline tuner_cli
