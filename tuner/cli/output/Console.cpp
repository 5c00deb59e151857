#include "tuner/cli/output/Console.h"

#include "core/Text.h"
#include "core/process/Process.h"

#include <fmt/format.h>

#include <cmath>
#include <sys/ioctl.h>
#include <unistd.h>

namespace tiletune::inline tuner_cli {
namespace {

using namespace std::chrono_literals;

/// A log that cannot be written must not end the run.
void put(const std::string &text) { std::fputs(text.c_str(), stderr); }

std::string describe(const RunProgress &progress) {
  const std::string best = progress.best ? formatTime(*progress.best) : "none yet";
  const double seconds = std::ceil(progress.left.count());
  return fmt::format("{} of {:.15g}, {}, {} left", progress.done, progress.total,
                     progress.passed ? fmt::format("{} passed", *progress.passed) : "best " + best,
                     seconds < 120 ? fmt::format("{:.0f} s", seconds)
                                   : fmt::format("{:.0f} min", seconds / 60));
}

} // namespace

Console::Console()
    : isTerminal(isatty(STDERR_FILENO) != 0 && environmentVariable("TERM") != "dumb") {}

void Console::show(const std::string &line) {
  if (!isTerminal || (line.empty() && status.empty()))
    return;
  winsize size = {};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  put("\r\033[K" + abbreviate(line, size.ws_col > 10 ? size.ws_col - 4 : 76));
  status = line;
}

void Console::clear() {
  show("");
  best.reset();
}

void Console::say(const std::string &line) {
  const std::string kept = status;
  show("");
  put(printable(line, /*multiline=*/true) + "\n");
  show(kept);
  lastLine = steadyNow();
}

void Console::handle(const Event &event) {
  if (const auto *notice = std::get_if<NoticeEvent>(&event))
    say(notice->text);
  else if (const auto *warning = std::get_if<WarningEvent>(&event))
    warn(warning->text);
  else if (const auto *trial = std::get_if<TrialEvent>(&event))
    showProgress(trial->trial, trial->progress);
  else if (const auto *phase = std::get_if<PhaseEvent>(&event))
    isTerminal ? show(phase->activity + "...") : say(phase->activity);
}

void Console::showProgress(const Trial &trial, const RunProgress &progress) {
  const bool improved = trial.time && progress.best == trial.median() && progress.best != best;
  best = progress.best;
  if (isTerminal)
    show(describe(progress));
  else if (improved)
    say(describe(progress) + ": " + printable(describe(trial.config)));
  else if (steadyNow() - lastLine > 10s)
    say(describe(progress));
}

} // namespace tiletune::inline tuner_cli
