// Kernel Tuner's T4 names its time "time", and its unit in "metadata". KTT's has a "TotalDuration"
// with a unit of its own.

#include "core/Text.h"
#include "tuner/formats/Readers.h"
#include "tuner/formats/T4.h"
#include "tuner/formats/TimeUnit.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace tiletune::inline tuner_formats {
namespace {

std::string textAt(const JsonField &object, const std::string &key) {
  const std::optional<JsonField> field = object.find(key);
  return field ? field->string() : "";
}

std::vector<JsonField> itemsAt(const JsonField &object, const std::string &key) {
  const std::optional<JsonField> field = object.find(key);
  return field ? field->items() : std::vector<JsonField>();
}

Bindings bindingsOf(const JsonField &object) {
  Bindings bindings;
  for (const JsonField &field : object.members())
    bindings.push_back({field.key(), field.value()});
  return bindings;
}

/// The measurement that is the kernel's time: by its name, or as an objective with a unit of time.
std::optional<JsonField> findTime(const JsonField &result) {
  const std::vector<JsonField> measurements = itemsAt(result, "measurements");
  for (const char *name : {"time", "totalduration", "duration", "runtime"})
    for (const JsonField &measurement : measurements)
      if (foldSpelling(textAt(measurement, "name")) == name)
        return measurement;
  for (const JsonField &objective : itemsAt(result, "objectives"))
    for (const JsonField &measurement : measurements)
      if (objective.isString() && textAt(measurement, "name") == objective.string() &&
          parseTimeUnit(textAt(measurement, "unit")))
        return measurement;
  return std::nullopt;
}

void readValidity(const JsonField &result, RecordedTrial &trial) {
  const JsonField invalidity = result.at("invalidity");
  const std::string word = invalidity.string();
  std::vector<std::string> known;
  for (const auto &[name, status] : t4Invalidities) {
    known.emplace_back(name);
    trial.status = name == word ? status : trial.status;
  }
  if (std::ranges::find(known, word) == known.end())
    invalidity.fail(
        fmt::format("unknown word '{}'{}", abbreviate(word, 40), suggestion(word, known)));
  if (trial.status != Status::Ok) {
    trial.reason = "its invalidity is " + word;
  } else if (const auto correctness = result.find("correctness");
             correctness && !correctness->value().truthy()) {
    trial.status = Status::WrongResult;
    trial.reason = "its correctness is 0";
  }
}

class T4Reader {
public:
  T4Reader(const ResultsJson &json, const ReadOptions &options) : options(options) {
    json.root().at("results").items();
    if (const std::optional<JsonField> metadata = json.root().find("metadata"))
      for (const JsonField &field : metadata->members())
        if (foldSpelling(field.key()) == "timeunit")
          fileUnit = unitIn(field);
    json.forEachEntry("results", [&](const JsonField &result) { read(result); });
  }

  std::vector<Recording> recordings;

private:
  void read(const JsonField &result) {
    const std::optional<JsonField> ours = result.find("tiletune");
    Recording &recording = recordingFor(ours);
    RecordedTrial trial{.config = readConfig(result.at("configuration"), recording),
                        .date = textAt(result, "timestamp")};
    readValidity(result, trial);
    if (const std::optional<JsonField> metrics = ours ? ours->find("metrics") : std::nullopt)
      for (const JsonField &field : metrics->members())
        trial.metrics[field.key()] = field.number();
    if (trial.status == Status::Ok) {
      readTimes(result, trial);
    } else if (ours) {
      const Status status = parseStatus(textAt(*ours, "status")).value_or(Status::Ok);
      trial.status = status > Status::Duplicate ? status : trial.status;
      trial.reason = textAt(*ours, "reason");
    }
    recording.trials.push_back(std::move(trial));
  }

  /// Only our own files say what a result is of, and only they hold several problems.
  Recording &recordingFor(const std::optional<JsonField> &ours) {
    Recording recording;
    if (ours) {
      recording = {.space = textAt(*ours, "space"),
                   .device = textAt(*ours, "device"),
                   .problem = bindingsOf(ours->at("problem")),
                   .cache = textAt(*ours, "cache"),
                   .threads = static_cast<int>(std::clamp(ours->at("threads").number(), 0.0, 1e6))};
    }
    const auto [entry, isNew] = positions.try_emplace(
        {recording.space, recording.device, canonicalKey(recording.problem), recording.cache,
         std::to_string(recording.threads), ours ? textAt(*ours, "study") : ""},
        recordings.size());
    if (isNew)
      recordings.push_back(std::move(recording));
    return recordings[entry->second];
  }

  static Bindings readConfig(const JsonField &field, const Recording &recording) {
    if (recording.trials.empty())
      return bindingsOf(field);
    Bindings config = recording.trials[0].config;
    for (auto &[name, value] : config)
      value = field.at(name).value();
    for (const JsonField &member : field.members())
      if (!lookup(config, member.key()))
        member.fail("the first result has no such parameter");
    return config;
  }

  void readTimes(const JsonField &result, RecordedTrial &trial) const {
    const std::optional<JsonField> measurement = findTime(result);
    const std::optional<JsonField> times = result.find("times");
    const std::optional<JsonField> runtimes = times ? times->find("runtimes") : std::nullopt;
    const auto failAsUntimed = [&] {
      result.fail(R"(it is "correct", but has neither a measurement of time nor "runtimes")");
    };
    if (!measurement && !runtimes)
      failAsUntimed();
    std::optional<Micros> named = measurement ? unitIn(measurement->find("unit")) : std::nullopt;
    named = named ? named : fileUnit;
    const Micros unit = named ? *named : givenTimeUnit(options, result.place());
    if (runtimes)
      readSamples(*runtimes, fileUnit.value_or(unit), trial);
    if (measurement)
      readTime(measurement->at("value"), unit, trial);
    else if (trial.samples.empty())
      failAsUntimed();
    else
      trial.time = std::reduce(trial.samples.begin(), trial.samples.end()) / trial.samples.size();
  }

  const ReadOptions &options;
  std::optional<Micros> fileUnit;
  std::map<std::array<std::string, 6>, std::size_t> positions;
};

} // namespace

std::vector<Recording> readT4(const ResultsJson &json, const ReadOptions &options) {
  return std::move(T4Reader(json, options).recordings);
}

} // namespace tiletune::inline tuner_formats
