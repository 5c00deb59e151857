#include "tuner/run/Staleness.h"

#include "core/Error.h"
#include "core/TargetTable.h"
#include "results/Queries.h"

#include <fmt/format.h>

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
      SpaceFile file = readSpaceFile(path, Machine{parseTarget(study.target), study.arch});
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

bool Staleness::isStale(const Study &study) {
  return !study.isImported() && currentVersionOf(study).digest != study.spaceDigest;
}

void Staleness::warnIfStale(const Study &study, EventSink &events) {
  if (study.stale && warned.insert(study.space).second)
    events.warn(fmt::format("the space '{}' has been edited since it was tuned, so its results are "
                            "stale; tune it again",
                            study.space));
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
