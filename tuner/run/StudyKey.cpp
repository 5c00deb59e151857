#include "tuner/run/StudyKey.h"

#include "core/Digest.h"
#include "core/Error.h"
#include "core/Json.h"
#include "core/Text.h"
#include "core/Version.h"
#include "core/process/Process.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace tiletune::inline tuner_run {
namespace {

using namespace std::chrono_literals;

std::string gitCommitOf(const std::filesystem::path &file) {
  try {
    const ProcessResult result =
        runCommand({"git", "-C", std::filesystem::absolute(file).parent_path(), "rev-parse",
                    "--verify", "HEAD"},
                   5s);
    return result.status.succeeded() ? std::string(trim(result.output)) : "";
  } catch (const EnvironmentError &) {
    return "";
  }
}

std::string findExtraPins(const Problem &problem) {
  Bindings pins;
  for (std::size_t i = 0; i < problem.space.parameters.size(); ++i) {
    const auto &[name, values] = problem.space.parameters[i];
    if (values.size() == 1 &&
        std::ranges::count(problem.fileSpace.parameters.at(i).values, values[0]) == 0)
      pins.push_back({name, values[0]});
  }
  return pins.empty() ? "" : dumpBindings(pins);
}

} // namespace

std::string deviceDigest(const Conditions &conditions) {
  const auto &[device, machine, toolchain, cache] = conditions;
  const std::string hardware =
      device.isEmulated
          ? ""
          : digest({device.name, device.driver, nameOf(cache), std::to_string(device.threads),
                    std::to_string(device.multiprocessors)});
  return digest({hardware, nameOf(machine.target), machine.arch, machine.triple, machine.features,
                 verifierVersion(device)});
}

Study describeStudy(const SpaceFile &file, const Problem &problem, const Value::List &reference,
                    const Conditions &conditions) {
  const auto &[device, machine, toolchain, cache] = conditions;
  const Bindings &sizes = problem.space.problem;
  Study study{.space = file.name,
              .spaceDigest = file.digest,
              .problem = sizes,
              .target = std::string(nameOf(machine.target)),
              .device = device.name,
              .arch = machine.arch,
              .driver = device.driver,
              .toolchain =
                  toolchain.versions + ", verifier " + std::string(verifierVersion(device)),
              .cache = std::string(nameOf(device.isEmulated ? CacheMode::Cold : cache)),
              .threads = device.threads,
              .source = device.isEmulated ? "emulated" : "measured",
              .extraPins = findExtraPins(problem),
              .multiprocessors = device.multiprocessors};
  if (file.isGroup)
    study.source = "group";
  if (!file.isInMemory)
    study.spaceFile = std::filesystem::absolute(file.path).lexically_normal();
  // Where the payload has parameters, they decide what the reference is.
  const std::string fillings = file.sources.at(0).payloadFillings(sizes.size(), reference);
  std::string data;
  for (const auto &[position, given] : problem.data.given)
    data += given.file.digest;
  // A study with nothing left to try starts no runner, and so would not check a new expected
  // result.
  for (const auto &[position, expected] : problem.data.expected)
    data += digest({std::to_string(position), expected.file.digest});
  study.key = digest({study.space, file.kernelDigest + data, fillings, canonicalKey(sizes),
                      toolchain.versions, deviceDigest(conditions)});
  return study;
}

Recipe describeRecipe(const SpaceFile &file, const Problem &problem, const Machine &machine) {
  Recipe recipe{{}, file.entry, problem.arguments, machine};
  for (const Template &source : file.sources)
    recipe.sources.push_back(source.source());
  return recipe;
}

Run describeRun(const SpaceFile &file, const std::vector<std::string> &command) {
  return {.version = std::string(releaseVersion()),
          .command = dumpJson(command),
          .gitCommit = file.isInMemory ? "" : gitCommitOf(file.path)};
}

} // namespace tiletune::inline tuner_run
