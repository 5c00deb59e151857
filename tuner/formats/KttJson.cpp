// The JSON that KTT writes by default. It may hold the results of several kernels.

#include "core/Text.h"
#include "tuner/formats/Readers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace tiletune::inline tuner_formats {
namespace {

Status readStatus(const JsonField &field) {
  static const std::map<std::string, Status> statuses = {
      {"Ok", Status::Ok},
      {"CompilationFailed", Status::CompileError},
      {"ComputationFailed", Status::Crashed},
      {"DeviceLimitsExceeded", Status::OverLimit},
      {"ValidationFailed", Status::WrongResult}};
  const auto found = statuses.find(field.string());
  if (found == statuses.end())
    field.fail(fmt::format("unknown status '{}'", abbreviate(field.string(), 40)));
  return found->second;
}

/// In the order of the kernel's first result.
Bindings readConfig(const JsonField &field, const Recording &recording) {
  Bindings config;
  for (const JsonField &pair : field.items()) {
    const std::string name = pair.at("Name").string();
    if (lookup(config, name))
      pair.fail("this name is there twice");
    config.push_back({name, pair.at("Value").value()});
  }
  if (recording.trials.empty())
    return config;
  Bindings ordered = recording.trials[0].config;
  for (auto &[name, value] : ordered) {
    const Value *given = lookup(config, name);
    if (!given)
      field.fail(fmt::format("the parameter '{}' is missing", abbreviate(name, 60)));
    value = *given;
  }
  if (config.size() > ordered.size())
    field.fail("it has a parameter that the kernel's first result lacks");
  return ordered;
}

std::string textAt(const std::optional<JsonField> &object, const std::string &key) {
  const std::optional<JsonField> field = object ? object->find(key) : std::nullopt;
  return field ? field->string() : "";
}

} // namespace

std::vector<Recording> readKttJson(const ResultsJson &json, const ReadOptions &options) {
  const JsonField root = json.root();
  root.at("Results").items();
  const std::optional<JsonField> metadata = root.find("Metadata");
  const std::optional<Micros> named = metadata ? unitIn(metadata->find("TimeUnit")) : std::nullopt;
  const Micros unit = named ? *named : givenTimeUnit(options, root.place());
  std::vector<Recording> recordings;
  json.forEachEntry("Results", [&](const JsonField &result) {
    Recording &recording = recordingOfKernel(recordings, textAt(result, "KernelName"));
    RecordedTrial trial{.config = readConfig(result.at("Configuration"), recording),
                        .status = readStatus(result.at("Status")),
                        .date = textAt(result.find("Timestamp") ? result : metadata, "Timestamp")};
    if (trial.status == Status::Ok)
      readTime(result.at("TotalDuration"), unit, trial);
    else
      trial.reason = "its status is " + result.at("Status").string();
    recording.trials.push_back(std::move(trial));
  });
  for (Recording &recording : recordings)
    recording.device = textAt(metadata, "Device");
  return recordings;
}

} // namespace tiletune::inline tuner_formats
