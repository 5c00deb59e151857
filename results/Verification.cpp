#include "results/Verification.h"

#include "core/Error.h"
#include "core/Json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace tiletune::inline results {
namespace {

bool hasPassed(const Trial &trial) {
  return trial.status == Status::Ok || trial.status == Status::Checked;
}

/// A share below 1 is never rounded up to 100%.
std::string percentOf(double share) {
  return fmt::format("{:.3g}%", share < 1 ? std::min(100 * share, 99.9) : 100);
}

} // namespace

std::string_view nameOf(Verification verification) {
  constexpr auto names = std::to_array<std::string_view>({"earlier", "screened", "full"});
  return names.at(static_cast<std::size_t>(verification));
}

Verification parseVerification(std::string_view name) {
  for (const Verification level : {Verification::Screened, Verification::Full})
    if (name == nameOf(level))
      return level;
  return Verification::Earlier;
}

std::string dumpGaps(const std::vector<std::string> &gaps) {
  return gaps.empty() ? "" : dumpJson(gaps);
}

std::vector<std::string> parseGaps(std::string_view text) {
  if (text.empty())
    return {};
  const Json gaps = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!gaps.is_array() || !std::ranges::all_of(gaps, &Json::is_string))
    throw InputError("the database is damaged: a trial's gaps are not a JSON array of strings");
  return gaps.get<std::vector<std::string>>();
}

std::string_view verificationNameOf(const Trial &trial, const Study &study) {
  if (!hasPassed(trial))
    return "";
  return study.isImported() ? "none" : nameOf(trial.verification);
}

std::string describeVerification(const Trial &trial, const Study &study) {
  if (!hasPassed(trial))
    return "";
  if (study.isImported())
    return "imported, and not verified by tiletune";
  switch (trial.verification) {
  case Verification::Earlier:
    return fmt::format("verified by an earlier, weaker check; run `tune{}` on the space again to "
                       "verify it with the present one",
                       trial.status == Status::Checked ? " check" : "");
  case Verification::Screened:
    return "only screened, on a part of the test data; it gets the full verification before it can "
           "win";
  case Verification::Full:
    break;
  }
  return isPartialPass(trial) ? "verified on a sample of its blocks" : "fully verified";
}

std::string describeBlocks(const Trial &trial) {
  if (trial.coverage >= 1)
    return "all blocks ran, with race detection";
  const std::string searched = percentOf(trial.coverage);
  if (trial.blocksRun == 0)
    return fmt::format("only {} of the blocks are known to have run", searched);
  if (trial.blocksRun >= 1)
    return fmt::format("all blocks ran, but only {} with race detection", searched);
  return fmt::format("only {} of the blocks ran, {} with race detection; {} never ran",
                     percentOf(trial.blocksRun), searched, percentOf(1 - trial.blocksRun));
}

std::string describeGap(const std::string &gap) { return "gap in the verification: " + gap; }

std::vector<std::string> caveatsOf(const Trial &trial, const Study &study) {
  std::vector<std::string> lines;
  if (hasPassed(trial) && trial.verification != Verification::Full)
    lines.push_back(describeVerification(trial, study));
  std::ranges::transform(trial.gaps, std::back_inserter(lines), describeGap);
  return lines;
}

} // namespace tiletune::inline results
