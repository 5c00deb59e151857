#pragma once

#include "results/Database.h"
#include "results/Filter.h"
#include "tuner/loop/EventSink.h"
#include "tuner/space/SpaceFile.h"

namespace tiletune::inline tuner_run {

/// Compares stored results with their spaces' current files. Each file is read once.
class Staleness {
public:
  /// `given` stands in for the file that a study was tuned from; it may be empty. Throws InputError
  /// if it is not found.
  Staleness(Database &database, const std::string &given);

  /// Whether the space or the data of its arguments has been edited since. Where the space's file
  /// is gone, whether a later version has been tuned.
  bool isStale(const Study &study);
  /// Throws InputError if the file is gone or broken.
  const SpaceFile &fileOf(const Study &study);
  /// Says once for each space that it has been edited.
  void warnIfStale(const Study &study, EventSink &events);
  /// A visitor that sets `study.stale`, warns `events` if that is given, and then calls `visit`.
  TrialVisitor marking(TrialVisitor visit, EventSink *events = nullptr);

private:
  struct Version {
    std::optional<SpaceFile> file;
    std::string complaint; ///< Without a file.
    std::string digest;
  };
  const Version &currentVersionOf(const Study &study);
  bool hasOtherData(const SpaceFile &file, const Study &study);

  Database &database;
  std::filesystem::path given;
  std::map<std::array<std::string, 4>, Version> known;
  std::map<RowId, bool> dataChanged; ///< By study.
  std::set<std::string> warned;
};

} // namespace tiletune::inline tuner_run
