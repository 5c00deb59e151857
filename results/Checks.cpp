#include "results/Checks.h"

#include "results/Queries.h"
#include "results/Rows.h"

#include <cmath>

namespace tiletune {

Kernel loadBaseline(Database &database, const Trial &winner) {
  return loadKernel(database, database.read([&] {
    SQLite::Statement query = prepare(
        database.sql(), "SELECT kernel FROM checks WHERE trial = ? AND accepted ORDER BY id DESC",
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
            "reason, threshold, ratio, low, high, baseline_us, time_us, accepted) "
            "VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?, nullif(?, ''), ?, nullif(?, 0), "
            "nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, 0), ?)",
            context.run, check.winner.trial.id, context.spaceDigest, context.toolchain,
            baseline.digest(), rebuilt ? rebuilt->digest() : "", std::string(nameOf(check.verdict)),
            check.reason, context.threshold, ratio.value, ratio.low,
            std::isinf(ratio.high) ? 0 : ratio.high, check.baselineTime.count(), check.time.count(),
            check.accepted ? 1 : 0)
        .exec();
  });
}

} // namespace tiletune
