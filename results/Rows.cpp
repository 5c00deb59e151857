#include "results/Rows.h"

#include "core/Error.h"
#include "core/Json.h"

#include <SQLiteCpp/Column.h>

namespace tiletune {

std::string RowReader::text() { return row.getColumn(column++).getString(); }
std::int64_t RowReader::integer() { return row.getColumn(column++).getInt64(); }
double RowReader::real() { return row.getColumn(column++).getDouble(); }

Trial RowReader::trial() {
  Trial trial{integer(), parseBindings(text())};
  const std::string name = text();
  const std::optional<Status> status = parseStatus(name);
  if (!status)
    throw InputError("trial " + std::to_string(trial.id) + " has the unknown status '" + name +
                     "'");
  trial.status = *status;
  trial.stage = text();
  trial.reason = text();
  trial.note = text();
  trial.duplicateOf = integer();
  trial.kernel = text();
  const Estimate time{Micros(real()), Micros(real()), Micros(real())};
  if (trial.status == Status::Ok)
    trial.time = time;
  trial.finals = integer();
  trial.timeout = Seconds(real());
  trial.coverage = real();
  trial.launches = text();
  return trial;
}

Study RowReader::study() {
  return {.id = integer(),
          .key = text(),
          .space = text(),
          .spaceDigest = text(),
          .problem = parseBindings(text()),
          .target = text(),
          .device = text(),
          .arch = text(),
          .driver = text(),
          .toolchain = text(),
          .cache = text(),
          .threads = static_cast<int>(integer()),
          .source = text(),
          .bytes = real(),
          .flops = real(),
          .floor = Micros(real()),
          .copyRate = real(),
          .winner = integer()};
}

} // namespace tiletune
