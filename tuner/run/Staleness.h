#pragma once

#include "results/Database.h"
#include "results/Records.h"
#include "tuner/space/SpaceFile.h"

namespace tiletune {

/// Sets stored results against their spaces' files as those are today. Each file is read once.
class Staleness {
public:
  /// `given` stands in for the file that a study was tuned from; it may be empty. Throws InputError
  /// if it is not found.
  Staleness(Database &database, const std::string &given);

  /// Whether the space has been edited since. Where its file is gone, whether a later version has
  /// been tuned.
  bool isStale(const Study &study);
  /// Throws InputError if the file is gone or broken.
  const SpaceFile &fileOf(const Study &study);

private:
  struct Today {
    std::optional<SpaceFile> file;
    std::string complaint; ///< Without a file.
    std::string digest;
  };
  const Today &todayOf(const Study &study);

  Database &database;
  std::filesystem::path given;
  std::map<std::array<std::string, 3>, Today> known;
};

} // namespace tiletune
