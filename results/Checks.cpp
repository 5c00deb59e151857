#include "results/Checks.h"

#include "results/Queries.h"
#include "results/Rows.h"

#include <cmath>

namespace tiletune::inline results {

Kernel loadBaseline(Database &database, const Trial &winner) {
  return loadKernel(database, database.read([&] {
    SQLite::Statement query = prepare(
        database.sql(),
        "SELECT c.kernel FROM checks AS c JOIN trials AS t ON t.id = c.trial "
        "JOIN studies AS s ON s.id = t.study "
        "WHERE c.trial = ? AND c.accepted AND c.turn IS s.turn ORDER BY c.date DESC, c.id DESC",
        winner.id);
    return query.executeStep() ? RowReader(query).text() : winner.kernel;
  }));
}

void recordCheck(Database &database, const CheckContext &context, const Check &check,
                 const Kernel &baseline, const Kernel *rebuilt) {
  const TimeRatio ratio = check.ratio.value_or(TimeRatio{0, 0, 0});
  database.write([&] {
    if (check.accepted)
      addKernel(database.sql(), rebuilt->digest(), *rebuilt);
    prepare(database.sql(),
            "INSERT INTO checks (run, trial, space_digest, toolchain, baseline, kernel, verdict, "
            "reason, threshold, ratio, low, high, baseline_us, time_us, accepted, turn) "
            "VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?, nullif(?, ''), ?, nullif(?, 0), "
            "nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, 0), ?, (SELECT turn FROM studies "
            "WHERE id = ?))",
            context.run, check.winner.trial.id, context.spaceDigest, context.toolchain,
            baseline.digest(), rebuilt ? rebuilt->digest() : "", std::string(nameOf(check.verdict)),
            check.reason, context.threshold, ratio.value, ratio.low,
            std::isinf(ratio.high) ? 0 : ratio.high, check.baselineTime.count(), check.time.count(),
            check.accepted ? 1 : 0, check.winner.study.id)
        .exec();
  });
}

} // namespace tiletune::inline results
