#include "tuner/cli/output/GateOutput.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/AtomicWrite.h"
#include "results/CheckFormats.h"
#include "results/StudyText.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/OutputFile.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {
namespace {

/// The exit status that only a gate has.
constexpr int tooNoisy = 4;

} // namespace

GateOutput::GateOutput(const GateOptions &options, bool json,
                       const std::vector<std::string> &databases)
    : json(json) {
  if (!options.markdownFile.empty())
    markdownFile = checkOutputPath(options.markdownFile, databases);
  if (!options.junitFile.empty())
    junitFile = checkOutputPath(options.junitFile, databases);
  if (!junitFile.empty() && std::filesystem::weakly_canonical(junitFile) ==
                                std::filesystem::weakly_canonical(markdownFile))
    throw InputError("--markdown and --junit name the same file");
}

EventHandler GateOutput::handler() {
  return [this](const Event &event) {
    if (const auto *verdict = std::get_if<CheckEvent>(&event))
      print(verdict->check);
    else
      console.handle(event);
  };
}

void GateOutput::print(const Check &check) const {
  std::string text = fmt::format("{}\n  {}{}", headingOf(check.winner.study), nameOf(check.verdict),
                                 check.accepted ? ", accepted as the new baseline" : "");
  if (check.ratio)
    text +=
        fmt::format(": {} times the baseline's time; the medians are {} against {}",
                    describeRatio(check), formatTime(check.time), formatTime(check.baselineTime));
  if (!check.reason.empty())
    text += "\n  " + printable(check.reason, /*multiline=*/true);
  std::fputs((text + "\n").c_str(), json ? stderr : stdout);
  std::fflush(stdout);
}

int GateOutput::finish(const RegressionReport &report) const {
  const auto &[fraction, checks, unchecked] = report;
  std::map<std::filesystem::path, std::string> files;
  if (!markdownFile.empty())
    files[markdownFile] = checksToMarkdown(checks, unchecked, fraction);
  if (!junitFile.empty())
    files[junitFile] = checksToJunit(checks, unchecked, fraction);
  writeFiles(files, /*overwrite=*/true);
  const GateVerdict verdict = overallVerdict(checks);
  if (json)
    printJson(checksToJson(checks, unchecked, fraction));
  fmt::print(json ? stderr : stdout, "{}, at a threshold of {:g}%\n",
             verdict == GateVerdict::Noisy ? "too noisy to tell" : nameOf(verdict), 100 * fraction);
  if (verdict == GateVerdict::Noisy)
    return tooNoisy;
  return verdict == GateVerdict::Passed ? Success : AnswerIsNo;
}

} // namespace tiletune::inline tuner_cli
