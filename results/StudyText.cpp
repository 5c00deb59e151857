#include "results/StudyText.h"

#include "core/Text.h"

#include <fmt/format.h>

namespace tiletune::inline results {

std::string headingOf(const Study &study) {
  const std::string threads = study.threads == 0 ? ""
                                                 : fmt::format("{} thread{}, ", study.threads,
                                                               study.threads == 1 ? "" : "s");
  std::string conditions =
      study.target + ", " +
      (study.source == "emulated" ? study.arch : threads + study.cache + " cache");
  if (study.isImported())
    conditions = study.source;
  return printable(fmt::format("{}{}{} on {} ({}){}", study.space, study.problem.empty() ? "" : " ",
                               describe(study.problem), study.device, conditions,
                               study.stale ? ", stale" : ""));
}

} // namespace tiletune::inline results
