#pragma once

#include "tuner/export/Export.h"
#include "tuner/export/Library.h"
#include "tuner/export/Recompile.h"
#include "tuner/run/Staleness.h"

namespace tiletune::inline tuner_export {

/// Turns the matching winners or trials of a database into files.
class Exporter {
public:
  Exporter(Database &database, Staleness &staleness, EventSink &events, CompilerOptions compiler)
      : database(database), staleness(staleness), events(events), compiler(std::move(compiler)) {}

  /// Takes imported trials where there are no others. Throws InputError if the matches do not fit
  /// the format.
  Export run(ExportFormat format, Filter filter);

  /// Compiles a trial as far as its schedule, which gives its signature. Throws InputError.
  Recompiled applySchedule(const TrialReport &trial);
  /// A trial with its stored code.
  LibraryKernel package(const TrialReport &trial);

private:
  Export write(ExportFormat format, const Filter &filter);
  std::vector<TrialReport> findWinners(const Filter &filter);
  void warnOfCaveats(const TrialReport &report);
  Export t4(const Filter &filter);
  Export csv(const Filter &filter);
  Export benchmark(const Filter &filter);
  Export schedule(const Filter &filter);
  Export library(const Filter &filter);

  Database &database;
  Staleness &staleness;
  EventSink &events;
  CompilerOptions compiler;
};

} // namespace tiletune::inline tuner_export
