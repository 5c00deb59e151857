#include "results/merge/Merge.h"

#include "core/Error.h"
#include "results/merge/StudyMerge.h"

#include <fmt/format.h>

namespace tiletune::inline results {
namespace {

namespace fs = std::filesystem;

void requireWhole(const fs::path &source) {
  if (std::error_code ignored; !fs::exists(source, ignored))
    throw InputError(source.string() + " does not exist; nothing was merged");
  Database database(source, Database::Mode::Read);
  Tables tables(database);
  if (tables.query("PRAGMA quick_check(1)").at(0).text("quick_check") != "ok" ||
      !tables.query("PRAGMA foreign_key_check").empty() ||
      !tables
           .query("SELECT 1 FROM studies WHERE NOT json_valid(problem) UNION ALL "
                  "SELECT 1 FROM trials WHERE NOT json_valid(config) LIMIT 1")
           .empty())
    throw InputError(source.string() + " is damaged; nothing was merged");
}

/// Runs of the formats before 3 have no `uid`, and are told apart by their order if by nothing
/// else.
void mergeRuns(MergeContext &context) {
  KnownRows known;
  for (const Row &run : context.ours.query("SELECT * FROM runs ORDER BY id"))
    known.add(run.without({"id"}), run.id());
  for (Row &run : context.theirs.query("SELECT * FROM runs ORDER BY id")) {
    const RowId theirId = run.id();
    if (const RowId id = known.take(run.without({"id"})); id != 0) {
      run["id"] = id;
      context.sharedRuns.insert(run.id());
    } else {
      context.ours.insert("runs", run);
    }
    context.runs[theirId] = run.id();
  }
}

/// Makes `turn` follow the time of tuning, so that an old database does not displace a newer one.
void putTurnsInOrder(Tables &tables) {
  const std::vector<Row> studies =
      tables.query("SELECT id, turn FROM studies WHERE turn IS NOT NULL ORDER BY tuned_at, turn");
  for (RowId last = 0; const Row &study : studies) {
    if (study.integer("turn") > last) {
      last = study.integer("turn");
      continue;
    }
    // From here on they all go to the end, where no old check has their turn.
    last = tables.query("SELECT max(turn) + 1 AS turn FROM studies")[0].integer("turn");
    tables.query("UPDATE checks SET turn = ?1 WHERE turn = ?2 AND trial IN "
                 "(SELECT id FROM trials WHERE study = ?3)",
                 {last, study["turn"], study.id()});
    tables.query("UPDATE studies SET turn = ? WHERE id = ?", {last, study.id()});
  }
}

MergeCounts mergeOne(Tables &ours, const fs::path &source, MergeResult &result) {
  Database database(source, Database::Mode::Read);
  Tables theirs(database);
  // A run may still be writing to it.
  theirs.query("BEGIN");
  MergeCounts counts;
  MergeContext context{ours, theirs, source.string(), {}, {}, counts, result};
  mergeRuns(context);
  for (const Row &study : theirs.query("SELECT * FROM studies ORDER BY turn, id"))
    mergeStudy(context, study);
  return counts;
}

} // namespace

MergeResult mergeDatabases(const fs::path &target, const std::vector<fs::path> &sources) {
  for (const fs::path &source : sources)
    requireWhole(source);
  Database database(target, Database::Mode::Write);
  MergeResult result;
  database.write([&] {
    Tables ours(database);
    for (const fs::path &source : sources) {
      MergeCounts &counts = result.sources.emplace_back();
      // As where a pattern such as *.db is used a second time.
      if (std::error_code ignored; fs::equivalent(source, target, ignored))
        counts.known = ours.query("SELECT count(*) AS n FROM trials")[0].integer("n");
      else
        counts = mergeOne(ours, source, result);
    }
    putTurnsInOrder(ours);
  });
  return result;
}

} // namespace tiletune::inline results
