#include "tuner/run/Staleness.h"

#include "core/Error.h"
#include "core/TargetTable.h"
#include "results/Queries.h"
#include "tuner/init/Derive.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_run {

Staleness::Staleness(Database &database, const std::string &given)
    : database(database), given(given.empty() ? "" : findSpaceFile(given)) {}

const Staleness::Version &Staleness::currentVersionOf(const Study &study) {
  const std::filesystem::path path = given.empty() ? std::filesystem::path(study.spaceFile) : given;
  const auto [entry, isNew] =
      known.try_emplace({study.space, study.target, study.arch, path.string()});
  Version &current = entry->second;
  if (!isNew)
    return current;
  std::string otherName;
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    try {
      SpaceFile file = loadSpace(path).read({parseTarget(study.target), study.arch});
      if (file.name == study.space) {
        current.digest = file.digest;
        current.file = std::move(file);
        return current;
      }
      otherName = file.name;
    } catch (const InputError &error) {
      // It could be read when it was tuned, so it has been edited.
      current.complaint = error.what();
      return current;
    }
  }
  if (!given.empty())
    throw InputError(
        fmt::format(R"({} is the space '{}', not '{}'; if it was renamed, give it that "name")",
                    given.string(), otherName, study.space));
  current.digest = latestDigest(database, study);
  current.complaint =
      fmt::format("the file of the space '{}' was not found; name it with --space", study.space);
  return current;
}

/// A data file that is gone, as on another machine, says nothing against a result.
bool Staleness::hasOtherData(const SpaceFile &file, const Study &study) {
  if (std::ranges::none_of(file.arguments,
                           [](const auto &entry) { return entry.second.file.has_value(); }))
    return false;
  Value::List values;
  for (const auto &[name, listed] : file.problems.front()) {
    const Value *tuned = lookup(study.problem, name);
    values.push_back(tuned ? *tuned : listed);
  }
  std::vector<ArgumentSpec> stored = loadRecipe(database, study.id).arguments;
  stored.resize(file.arguments.rbegin()->first + 1);
  try {
    return std::ranges::any_of(file.arguments, [&](const auto &entry) {
      const std::optional<ArraySource> &source = entry.second.file;
      std::error_code ignored;
      return source && std::filesystem::exists(source->path(values), ignored) &&
             source->read(values).file.digest !=
                 stored[entry.first].file.value_or(ArrayFile()).digest;
    });
  } catch (const InputError &) {
    return true;
  }
}

bool Staleness::isStale(const Study &study) {
  if (study.isImported())
    return false;
  const Version &current = currentVersionOf(study);
  if (current.digest != study.spaceDigest)
    return true;
  const auto [entry, isNew] = dataChanged.try_emplace(study.id);
  if (isNew && current.file)
    entry->second = hasOtherData(*current.file, study);
  return entry->second;
}

void Staleness::warnIfStale(const Study &study, EventSink &events) {
  if (study.stale && warned.insert(study.space).second)
    events.warn(
        fmt::format("{}the space '{}' has been edited since it was tuned, so its results are "
                    "stale; tune it again",
                    dataChanged.contains(study.id) ? "a data file of " : "", study.space));
}

TrialVisitor Staleness::marking(TrialVisitor visit, EventSink *events) {
  return [this, visit = std::move(visit), events](TrialReport report) {
    report.study.stale = isStale(report.study);
    if (events)
      warnIfStale(report.study, *events);
    visit(report);
  };
}

const SpaceFile &Staleness::fileOf(const Study &study) {
  const Version &current = currentVersionOf(study);
  if (!current.file)
    throw InputError(current.complaint);
  return *current.file;
}

} // namespace tiletune::inline tuner_run
