#include "tuner/formats/RecordFile.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/TextFile.h"
#include "tuner/formats/Readers.h"
#include "tuner/formats/T1.h"
#include "tuner/formats/TimeUnit.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_formats {
namespace {

constexpr std::size_t maxFileBytes = std::size_t{1} << 30;
/// What older releases of Kernel Tuner write for a failure.
constexpr double failureSentinel = 1e20;

bool isPlausible(Micros time) { return time.count() > 1e-9 && time.count() < 1e15; }

std::vector<Recording> readJson(std::string text, const std::string &name,
                                const ReadOptions &options) {
  const ResultsJson json(std::move(text), name);
  if (json.header().contains("cache"))
    return {readKernelTunerCache(json, options)};
  if (json.header().contains("results"))
    return readT4(json, options);
  if (json.header().contains("Results"))
    return readKttJson(json, options);
  if (isT1(json.header()) || json.header().contains("payload"))
    throw InputError(name + ": this describes a space, and has no trials; `tune space` reads it");
  throw InputError(name + R"(: neither a Kernel Tuner cache, which has "cache", nor T4, which has )"
                          R"("results", nor KTT's JSON, which has "Results")");
}

} // namespace

std::optional<Micros> unitIn(const std::optional<JsonField> &field) {
  if (!field || trim(field->string()).empty())
    return std::nullopt;
  const std::optional<Micros> unit = parseTimeUnit(field->string());
  if (!unit)
    field->fail(fmt::format("'{}' is not a unit of time such as ns, us, ms or s",
                            abbreviate(field->string(), 40)));
  return unit;
}

Micros givenTimeUnit(const ReadOptions &options, const std::string &place) {
  if (options.timeUnit.empty())
    throw InputError(place + ": the file does not say which unit its times are in; name it with "
                             "--time-unit");
  const std::optional<Micros> unit = parseTimeUnit(options.timeUnit);
  if (!unit)
    throw InputError(fmt::format("--time-unit: expected ns, us, ms or s, not '{}'",
                                 abbreviate(options.timeUnit, 40)));
  return *unit;
}

Micros checkedTime(double amount, Micros unit, const std::string &place) {
  if (!isPlausible(amount * unit))
    throw InputError(fmt::format("{}: {} cannot be a kernel's time", place, amount));
  return amount * unit;
}

std::optional<Status> kernelTunerFailure(std::string_view word) {
  if (word == "InvalidConfig")
    return Status::Rejected;
  if (word == "CompilationFailedConfig")
    return Status::CompileError;
  if (word == "RuntimeFailedConfig" || word == "ErrorConfig")
    return Status::Crashed;
  return std::nullopt;
}

void readTime(const JsonField &field, Micros unit, RecordedTrial &trial) {
  if (const auto failure = field.isString() ? kernelTunerFailure(field.string()) : std::nullopt) {
    trial.status = *failure;
    trial.reason = field.string();
  } else if (field.number() >= failureSentinel) {
    trial.status = Status::Crashed;
    trial.reason = fmt::format("its time is {}, which marks a failure", field.number());
  } else {
    trial.time = checkedTime(field.number(), unit, field.place());
  }
}

bool readSamples(const JsonField &field, Micros unit, RecordedTrial &trial) {
  if (!field.isList())
    return false;
  std::vector<Micros> samples;
  for (const JsonField &item : field.items()) {
    if (!item.isNumber() || !isPlausible(item.number() * unit))
      return false;
    samples.push_back(item.number() * unit);
  }
  trial.samples = std::move(samples);
  return true;
}

Recording &recordingOfKernel(std::vector<Recording> &recordings, const std::string &kernel) {
  const auto found = std::ranges::find(recordings, kernel, &Recording::space);
  return found != recordings.end() ? *found : recordings.emplace_back(Recording{.space = kernel});
}

std::vector<Recording> parseRecordFile(std::string text, const std::string &name,
                                       const ReadOptions &options) {
  if (!options.timeUnit.empty())
    givenTimeUnit(options, name);
  if (trim(text).empty())
    throw InputError(name + ": the file is empty");
  std::vector<Recording> recordings;
  if (trim(text).starts_with('{') || trim(text).starts_with('['))
    recordings = readJson(std::move(text), name, options);
  else if (trim(text).starts_with("<?xml"))
    throw InputError(name + ": XML is not read; have KTT save its results as JSON or T4");
  else
    recordings = readCsv(text, name, options);
  if (recordings.empty() || recordings[0].trials.empty())
    throw InputError(name + ": the file has no trials");
  for (Recording &recording : recordings)
    recording.file = name;
  return recordings;
}

std::vector<Recording> readRecordFile(const std::filesystem::path &path,
                                      const ReadOptions &options) {
  return parseRecordFile(readTextFile(path, maxFileBytes), path.string(), options);
}

} // namespace tiletune::inline tuner_formats
