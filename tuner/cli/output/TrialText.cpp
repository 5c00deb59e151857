#include "tuner/cli/output/TrialText.h"

#include "core/Text.h"
#include "results/LaunchFacts.h"
#include "results/StudyText.h"
#include "results/Verification.h"
#include "tuner/cli/output/SummaryText.h"

#include <fmt/core.h>

namespace tiletune::inline tuner_cli {
namespace {

bool hasCheckedBlocks(const Trial &trial) {
  return trial.status == Status::Checked && !trial.launches.empty();
}

std::string remarkOn(const Trial &trial) {
  if (hasCheckedBlocks(trial))
    return fmt::format("  ({})", describeBlocks(trial));
  if (trial.verification == Verification::Screened)
    return "  (only screened)";
  return trial.finals == 0 ? "" : "  (retimed)";
}

std::string resultOf(const Trial &trial) {
  if (trial.time)
    return formatTime(trial.median());
  if (isPartialPass(trial))
    return "in part";
  return trial.duplicateOf == 0 ? "" : fmt::format("of {}", trial.duplicateOf);
}

} // namespace

std::string describeBriefly(const Trial &trial) {
  std::string text =
      fmt::format("{:>7}  {:<13} {:>9}  {}{}\n", trial.id, nameOf(trial.status), resultOf(trial),
                  printable(describe(trial.config)), remarkOn(trial));
  std::vector<std::string> details =
      describeLaunchFacts(trial.duplicateOf == 0 ? trial.launches : "");
  details.insert(details.begin(), {trial.reason, trial.note});
  for (const std::string &detail : details)
    if (!detail.empty())
      text += fmt::format("{:9}{}\n", "", printable(detail));
  return text;
}

std::string describeFully(const TrialReport &report) {
  const auto &[trial, study, run, date] = report;
  std::string text = fmt::format("trial {} of {}\n", trial.id, headingOf(study));
  const auto line = [&](const char *label, const std::string &content) {
    if (!content.empty())
      text += fmt::format("  {:<11}{}\n", label, printable(content, /*multiline=*/true));
  };
  line("config", describe(trial.config));
  line("status",
       std::string(nameOf(trial.status)) + (trial.stage.empty() ? "" : " in " + trial.stage) +
           (trial.duplicateOf == 0 ? "" : fmt::format(" of trial {}", trial.duplicateOf)));
  line("reason", trial.reason);
  line("note", trial.note);
  line("time", trial.time ? describeSpeed(trial, study) : "");
  line("SM clock", trial.clockMhz > 0
                       ? fmt::format("{} MHz, on {} SMs", trial.clockMhz, study.multiprocessors)
                       : "");
  line("check", describeVerification(trial, study));
  line("coverage", hasCheckedBlocks(trial) ? describeBlocks(trial) : "");
  for (const std::string &gap : trial.gaps)
    line("gap", gap);
  for (const std::string &launch : describeLaunchFacts(trial.launches))
    line("launch", launch);
  line("arch", study.arch);
  line("driver", study.driver);
  line("toolchain", study.toolchain);
  line("date", date);
  line("commit", run.gitCommit);
  return text;
}

} // namespace tiletune::inline tuner_cli
