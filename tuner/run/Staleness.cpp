#include "tuner/run/Staleness.h"

#include "core/Error.h"
#include "results/Queries.h"

#include <fmt/format.h>

namespace tiletune {

Staleness::Staleness(Database &database, const std::string &given)
    : database(database), given(given.empty() ? "" : findSpaceFile(given)) {}

const Staleness::Today &Staleness::todayOf(const Study &study) {
  const std::filesystem::path path = given.empty() ? std::filesystem::path(study.spaceFile) : given;
  const auto [entry, isNew] = known.try_emplace({study.space, study.target, path.string()});
  Today &today = entry->second;
  if (!isNew)
    return today;
  std::string otherName;
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    try {
      SpaceFile file = readSpaceFile(path, study.target == "cuda" ? Target::Cuda : Target::Cpu);
      if (file.name == study.space) {
        today.digest = file.digest;
        today.file = std::move(file);
        return today;
      }
      otherName = file.name;
    } catch (const InputError &error) {
      // It could be read when it was tuned, so it has been edited.
      today.complaint = error.what();
      return today;
    }
  }
  if (!given.empty())
    throw InputError(
        fmt::format(R"({} is the space '{}', not '{}'; if it was renamed, give it that "name")",
                    given.string(), otherName, study.space));
  today.digest = latestDigest(database, study);
  today.complaint =
      fmt::format("the file of the space '{}' was not found; name it with --space", study.space);
  return today;
}

bool Staleness::isStale(const Study &study) {
  return !study.isImported() && todayOf(study).digest != study.spaceDigest;
}

const SpaceFile &Staleness::fileOf(const Study &study) {
  const Today &today = todayOf(study);
  if (!today.file)
    throw InputError(today.complaint);
  return *today.file;
}

} // namespace tiletune
