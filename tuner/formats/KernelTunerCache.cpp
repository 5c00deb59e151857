// The cache file that Kernel Tuner keeps while it tunes. Its times are in milliseconds.

#include "tuner/formats/Readers.h"

#include <algorithm>

namespace tiletune::inline tuner_formats {
namespace {

constexpr Micros millisecond{1000};

/// Releases differ in where they put the error: under "time", the objective or "__error__".
bool readFailure(const JsonField &entry, RecordedTrial &trial) {
  for (const JsonField &field : entry.members()) {
    if (field.key() == "time" && !entry.find("time")) {
      trial.status = Status::Crashed;
      trial.reason = "its time is not a number";
    }
    if (!field.isString() || lookup(trial.config, field.key()))
      continue;
    const std::optional<Status> failure = kernelTunerFailure(field.string());
    if (failure || field.key() == "__error__") {
      trial.status = failure.value_or(Status::Crashed);
      trial.reason = field.string();
      break;
    }
  }
  return trial.status != Status::Ok;
}

RecordedTrial readEntry(const JsonField &entry, const std::vector<std::string> &names) {
  RecordedTrial trial;
  for (const std::string &name : names)
    trial.config.push_back({name, entry.at(name).value()});
  if (const std::optional<JsonField> date = entry.find("timestamp"); date && date->isString())
    trial.date = date->string();
  if (!readFailure(entry, trial))
    readTime(entry.at("time"), millisecond, trial);
  return trial;
}

} // namespace

Recording readKernelTunerCache(const ResultsJson &json, const ReadOptions &options) {
  const JsonField root = json.root();
  Recording recording;
  if (const std::optional<JsonField> name = root.find("kernel_name"))
    recording.space = name->string();
  if (const std::optional<JsonField> name = root.find("device_name"))
    recording.device = name->string();
  if (const std::optional<JsonField> size = root.find("problem_size"))
    recording.problem.push_back({"problem_size", size->value()});
  std::vector<std::string> names;
  for (const JsonField &name : root.at("tune_params_keys").items()) {
    if (std::ranges::find(names, name.string()) != names.end())
      name.fail("this name is there twice");
    names.push_back(name.string());
  }
  root.at("cache").members();
  std::size_t odd = 0;
  json.forEachEntry("cache", [&](const JsonField &entry) {
    RecordedTrial &trial = recording.trials.emplace_back(readEntry(entry, names));
    const std::optional<JsonField> samples = entry.find("times");
    odd += trial.time && samples && !readSamples(*samples, millisecond, trial) ? 1 : 0;
  });
  if (json.wasLeftOpen())
    options.warn(root.place() + " was left open by an interrupted run; all its entries are whole");
  if (odd > 0)
    options.warn(root.place() + ": the \"times\" of " + std::to_string(odd) +
                 " entries are not lists of times, and are left out; \"time\" is taken as it is");
  return recording;
}

} // namespace tiletune::inline tuner_formats
