#include "tuner/cli/output/GateOutput.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/AtomicWrite.h"
#include "results/CheckFormats.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/OutputFile.h"
#include "tuner/cli/output/SummaryText.h"

#include <fmt/format.h>

#include <charconv>

namespace tiletune {
namespace {

/// The exit status that only a gate has.
constexpr int tooNoisy = 4;

/// "5%" and "5" are percentages, and a number below 1 is a fraction.
double parseThreshold(std::string_view text) {
  const bool percent = text.ends_with('%');
  const char *end = text.end() - (percent ? 1 : 0);
  double value = -1;
  if (std::from_chars(text.begin(), end, value).ptr != end || !std::isfinite(value) || value < 0)
    throw InputError(
        fmt::format("--threshold: expected a share such as 5% or 0.05, not '{}'", text));
  return percent || value >= 1 ? value / 100 : value;
}

} // namespace

GateOutput::GateOutput(const Options &options)
    : options(options), fraction(parseThreshold(options.threshold)) {
  for (const std::string &name : {options.markdown, options.junit})
    if (!name.empty())
      checkOutputPath(options, name);
  if (!options.junit.empty() && std::filesystem::weakly_canonical(options.junit) ==
                                    std::filesystem::weakly_canonical(options.markdown))
    throw InputError("--markdown and --junit name the same file");
}

void GateOutput::add(const Check &check) {
  checks.push_back(check);
  std::string text = fmt::format("{}\n  {}{}", headingOf(check.winner.study), nameOf(check.verdict),
                                 check.accepted ? ", accepted as the new baseline" : "");
  if (check.ratio)
    text +=
        fmt::format(": {} times the baseline's time; the medians are {} against {}",
                    describeRatio(check), formatTime(check.time), formatTime(check.baselineTime));
  if (!check.reason.empty())
    text += "\n  " + printable(check.reason, /*multiline=*/true);
  fmt::print(options.json ? stderr : stdout, "{}\n", text);
  std::fflush(stdout);
}

void GateOutput::leaveOut(const std::string &what) {
  unchecked.push_back(what);
  fmt::print(stderr, "warning: not checked: {}\n", printable(what));
}

int GateOutput::finish() const {
  std::map<std::filesystem::path, std::string> files;
  if (!options.markdown.empty())
    files[checkOutputPath(options, options.markdown)] =
        checksToMarkdown(checks, unchecked, fraction);
  if (!options.junit.empty())
    files[checkOutputPath(options, options.junit)] = checksToJunit(checks, unchecked, fraction);
  writeFiles(files, /*overwrite=*/true);
  const GateVerdict verdict = overallVerdict(checks);
  if (options.json)
    printJson(checksToJson(checks, unchecked, fraction));
  fmt::print(options.json ? stderr : stdout, "{}, at a threshold of {:g}%\n",
             verdict == GateVerdict::Noisy ? "too noisy to tell" : nameOf(verdict), 100 * fraction);
  if (verdict == GateVerdict::Noisy)
    return tooNoisy;
  return verdict == GateVerdict::Passed ? Success : AnswerIsNo;
}

} // namespace tiletune
