#pragma once

#include "core/Kernel.h"
#include "results/Database.h"
#include "results/Records.h"

#include <span>

namespace tiletune::inline results {

/// A trial as a file tells it.
struct RecordedTrial {
  Bindings config;
  Status status = Status::Ok;
  std::string reason;
  std::optional<Micros> time; ///< Exactly if the status is Ok.
  std::vector<Micros> samples;
  std::string date;
  CodeMetrics metrics; ///< Only a replay uses them.
};

/// A file's trials of one problem on one device. What the file does not say is empty.
struct Recording {
  std::string file;
  std::string space;
  std::string device;
  Bindings problem;
  std::string cache;
  int threads = 0;
  std::vector<RecordedTrial>
      trials; ///< In the file's order, with the same names in the same order.
};

struct ImportResult {
  Study study;
  std::size_t added = 0;
  std::size_t known = 0;    ///< Those that an earlier import has stored.
  std::size_t repeated = 0; ///< Those whose configuration came earlier in the file.
};

/// Stores all of `recordings` or none. One extends an earlier import of the same space, problem and
/// device if they agree on the configurations that both have; else it becomes a study of its own.
/// One without a name takes that of an import with the same trials, or else its file's.
std::vector<ImportResult> importRecordings(Database &database, const Run &run,
                                           std::span<const Recording> recordings);

/// The key of an imported study. Those that are described alike but disagree are numbered from 0.
std::string importKey(const Study &study, int ordinal);

} // namespace tiletune::inline results
