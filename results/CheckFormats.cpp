#include "results/CheckFormats.h"

#include "core/Text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace tiletune::inline results {
namespace {

/// One line of valid UTF-8, in which each of `special` is a numeric character reference.
std::string escape(const std::string &text, std::string_view special) {
  std::string escaped;
  for (const char letter : Json::parse(dumpJson(printable(text))).get<std::string>())
    escaped += special.find(letter) == std::string_view::npos ? std::string(1, letter)
                                                              : fmt::format("&#{};", int{letter});
  // XML has no place for these two.
  for (const char *banned : {"\uFFFE", "\uFFFF"})
    for (std::size_t at = 0; (at = escaped.find(banned, at)) != std::string::npos;)
      escaped.replace(at, 3, "\uFFFD");
  return escaped;
}

std::string inXml(const std::string &text) { return escape(text, "&<>\"'"); }
std::string inMarkdown(const std::string &text) { return escape(text, "&<>\\`*_[]|~$@#!:"); }

std::string conditionsOf(const Study &study) {
  return fmt::format("{}, {}{} cache", study.device,
                     study.threads == 0 ? "" : fmt::format("threads={}, ", study.threads),
                     study.cache);
}

std::string junitCase(const Check &check, double threshold) {
  const Study &study = check.winner.study;
  const std::string account =
      inXml(fmt::format("{}{}{}{}", nameOf(check.verdict), check.accepted ? ", accepted" : "",
                        check.ratio ? fmt::format(": {} times the baseline's time; the limit is {}",
                                                  describeRatio(check), 1 + threshold)
                                    : "",
                        check.reason.empty() ? "" : ": " + check.reason));
  std::string outcome = "<system-out>" + account + "</system-out>";
  if (!check.accepted && check.verdict >= GateVerdict::Noisy)
    outcome = fmt::format(R"(<{} message="{}"/>)",
                          check.verdict == GateVerdict::Noisy ? "skipped" : "failure", account);
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                     inXml(study.space),
                     inXml(describe(study.problem) + " on " + conditionsOf(study)), outcome);
}

} // namespace

GateVerdict overallVerdict(std::span<const Check> checks) {
  GateVerdict worst = GateVerdict::Passed;
  for (const Check &check : checks)
    worst = check.accepted ? worst : std::max(worst, check.verdict);
  return worst;
}

std::string describeRatio(const Check &check) {
  if (!check.ratio)
    return "";
  if (std::isinf(check.ratio->high))
    return fmt::format("{:.3f} (too few samples for an interval)", check.ratio->value);
  return fmt::format("{:.3f} ({:.3f} to {:.3f})", check.ratio->value, check.ratio->low,
                     check.ratio->high);
}

Json checksToJson(std::span<const Check> checks, std::span<const std::string> unchecked,
                  double threshold) {
  Json results = Json::array();
  for (const Check &check : checks) {
    const Study &study = check.winner.study;
    const TimeRatio ratio = check.ratio.value_or(TimeRatio{0, 0, HUGE_VAL});
    results.push_back({{"space", study.space},
                       {"problem", toJson(study.problem)},
                       {"target", study.target},
                       {"device", study.device},
                       {"cache", study.cache},
                       {"threads", study.threads == 0 ? Json() : Json(study.threads)},
                       {"trial", check.winner.trial.id},
                       {"config", toJson(check.winner.trial.config)},
                       {"verdict", nameOf(check.verdict)},
                       {"reason", check.reason.empty() ? Json() : Json(check.reason)},
                       {"ratio", check.ratio ? Json(ratio.value) : Json()},
                       {"interval", std::isinf(ratio.high) ? Json() : Json{ratio.low, ratio.high}},
                       {"baseline_us", check.ratio ? Json(check.baselineTime.count()) : Json()},
                       {"time_us", check.ratio ? Json(check.time.count()) : Json()},
                       {"accepted", check.accepted}});
  }
  return {{"verdict", nameOf(overallVerdict(checks))},
          {"threshold", threshold},
          {"unchecked", std::vector(unchecked.begin(), unchecked.end())},
          {"results", std::move(results)}};
}

std::string checksToMarkdown(std::span<const Check> checks, std::span<const std::string> unchecked,
                             double threshold) {
  std::string text = fmt::format(
      "## Kernel performance: {}\n\nA kernel is slower if its time is over {:g}% above its "
      "baseline's.\n\n| Kernel | Device | Verdict | Ratio (99% interval) | Baseline | Now | Remark "
      "|\n|---|---|---|---|--:|--:|---|\n",
      nameOf(overallVerdict(checks)), 100 * threshold);
  for (const Check &check : checks) {
    const Study &study = check.winner.study;
    text += fmt::format("| {} | {} | {}{} | {} | {} | {} | {} |\n",
                        inMarkdown(study.space + " " + describe(study.problem)),
                        inMarkdown(conditionsOf(study)), nameOf(check.verdict),
                        check.accepted ? ", accepted" : "", describeRatio(check),
                        check.ratio ? formatTime(check.baselineTime) : "",
                        check.ratio ? formatTime(check.time) : "", inMarkdown(check.reason));
  }
  for (const std::string &what : unchecked)
    text += "\nNot checked: " + inMarkdown(what) + ".\n";
  return text;
}

std::string checksToJunit(std::span<const Check> checks, std::span<const std::string> unchecked,
                          double threshold) {
  std::string cases;
  int failures = 0;
  std::size_t skipped = unchecked.size();
  for (const std::string &what : unchecked)
    cases += fmt::format(
        "    <testcase classname=\"not checked\" name=\"{}\"><skipped/></testcase>\n", inXml(what));
  for (const Check &check : checks) {
    cases += junitCase(check, threshold);
    failures += !check.accepted && check.verdict > GateVerdict::Noisy ? 1 : 0;
    skipped += !check.accepted && check.verdict == GateVerdict::Noisy ? 1 : 0;
  }
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                     "  <testsuite name=\"tiletune\" tests=\"{}\" failures=\"{}\" errors=\"0\" "
                     "skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
                     checks.size() + unchecked.size(), failures, skipped, cases);
}

} // namespace tiletune::inline results
