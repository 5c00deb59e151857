#include "tuner/cli/output/SummaryText.h"

#include "core/TargetTable.h"
#include "core/Text.h"
#include "results/StudyText.h"
#include "results/Verification.h"
#include "tuner/cli/output/TrialText.h"
#include "tuner/run/GroupJson.h"
#include "tuner/run/WarmStart.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_cli {
namespace {

constexpr std::size_t shownTies = 5;
constexpr std::size_t shownReasons = 5;

std::string rateOf(double perSecond, const char *unit) {
  return fmt::format("{:.{}f} {}", perSecond / 1e9, perSecond < 1e10 ? 2 : 1, unit);
}

std::string describeLimit(const Roofline &roofline) {
  if (roofline.computeTime() > roofline.memoryTime())
    return fmt::format("{} for {}", rateOf(roofline.limits.peak, "GFLOP/s"),
                       nameOf(roofline.limits.type));
  return fmt::format("{} for these reads and writes",
                     rateOf(roofline.work.bytes() / roofline.memoryTime().count(), "GB/s"));
}

std::string configOf(const Trial &trial) {
  return fmt::format("{} (trial {})",
                     trial.config.empty() ? "no parameters" : describe(trial.config), trial.id);
}

class SummaryWriter {
public:
  explicit SummaryWriter(const Summary &summary) : summary(summary), study(summary.study) {}

  std::string write() {
    for (const TrialReport &verdict : summary.verdicts)
      text += describeBriefly(verdict.trial);
    text += headingOf(study) + "\n";
    if (summary.passed == 0)
      line(summary.isCheck ? "passed" : "best",
           summary.tried == 0 ? "nothing was tried" : "none: no candidate passed");
    else if (summary.best)
      writeBest(summary.best->trial);
    else if (summary.isCheck)
      writePassed();
    else
      line("best", "none yet: no candidate has had the full verification");
    writeVerification();
    if (summary.defaultOriginal)
      writeDefault(*summary.defaultOriginal);
    writeGroups();
    writeCounts();
    if (!summary.isCheck)
      line("search",
           std::string(nameOf(summary.strategy)) +
               (summary.warmStart.empty() ? ""
                                          : ", with a warm start: " + describe(summary.warmStart)));
    writeStop();
    writeReasons();
    return text;
  }

private:
  void line(std::string_view label, const std::string &content) {
    text += fmt::format("  {:<10}{}\n", label, printable(content));
  }

  void writeBest(const Trial &best) {
    line("best", configOf(best));
    line("time", fmt::format("{}; verified{}{}", describeSpeed(best, study),
                             best.gaps.empty() ? "" : " but for the gaps below",
                             best.finals == 0 ? ", not yet retimed" : ""));
    if (best.median() < 2 * study.floor)
      line("", fmt::format("an empty kernel takes {}, so this is mostly overhead",
                           formatTime(study.floor)));
    writeLimit(best.median());
    if (study.copyRate > 0)
      line("copy rate",
           fmt::format("{:.0f}% of the {} that {} reaches on as many bytes",
                       100 * study.bytes / Seconds(best.median()).count() / study.copyRate,
                       rateOf(study.copyRate, "GB/s"),
                       infoOf(parseTarget(study.target)).copyFunction));
    if (summary.ties.empty())
      line("ties", "none");
    for (std::size_t i = 0; i < std::min(summary.ties.size(), shownTies); ++i)
      line(i == 0 ? "ties" : "",
           formatTime(summary.ties[i].median()) + ": " + configOf(summary.ties[i]));
    if (summary.ties.size() > shownTies)
      line("", fmt::format("and {} more", summary.ties.size() - shownTies));
  }

  void writeLimit(Micros time) {
    const Roofline &roofline = study.roofline;
    if (const std::optional<double> share = roofline.shareAt(time))
      line("limit", fmt::format("{:.0f}% of the {} limit, {}", 100 * *share, roofline.limitName(),
                                describeLimit(roofline)));
    else if (roofline.isBeatenBy(time))
      line("limit", fmt::format(R"(unknown: the kernel beats the {} limit, {}, so it may do less )"
                                R"(work than was counted; the space's "bytes" and "flops" can say )"
                                "how much",
                                roofline.limitName(), describeLimit(roofline)));
  }

  void writeStop() {
    if (summary.stopped == StopReason::Converged)
      line("stopped", "a faster kernel has become unlikely");
    else if (summary.stopped == StopReason::AtLimit)
      line("stopped", "the best kernel is at the device's limit");
    else if (summary.stopped == StopReason::Exhausted && !summary.isCheck)
      line("stopped", "no configuration is left to try");
  }

  void writePassed() {
    std::size_t partial = 0;
    const Trial *least = nullptr;
    for (const TrialReport &verdict : summary.verdicts) {
      const Trial &trial = verdict.trial;
      partial += isPartialPass(trial) ? 1 : 0;
      if (trial.status == Status::Checked &&
          (!least || std::pair(trial.blocksRun, trial.coverage) <
                         std::pair(least->blocksRun, least->coverage)))
        least = &trial;
    }
    line(partial > 0 ? "partial" : "passed",
         fmt::format("{}{} distinct kernel{}{}; nothing was timed",
                     partial > 0 ? "no fault found in " : "", summary.passed,
                     summary.passed == 1 ? "" : "s",
                     partial > 0 ? fmt::format(", but {} checked only in part", partial) : ""));
    if (!least || study.source != "emulated")
      return;
    if (partial == 0) {
      line("blocks", describeBlocks(*least));
      return;
    }
    line("blocks", fmt::format("{} (trial {}{})", describeBlocks(*least), least->id,
                               summary.passed > 1 ? ", the least checked" : ""));
    line("", "`tune check --full` runs every block with race detection");
  }

  void writeVerification() {
    if (summary.screened > 0)
      line("screened",
           fmt::format("{} timed trial{} passed only a part of the test data, and cannot {} "
                       "without the rest",
                       summary.screened, summary.screened == 1 ? "" : "s",
                       summary.isCheck ? "pass" : "win"));
    for (std::size_t i = 0; i < summary.gaps.size(); ++i)
      line(i == 0 ? "gaps" : "", summary.gaps[i]);
  }

  void writeDefault(const Trial &usual) {
    if (!usual.time || !summary.best) {
      line("default", fmt::format("{}: {}", nameOf(usual.status), configOf(usual)));
    } else if (usual.id == summary.best->trial.id) {
      line("default", "is the best: gain 1.00x");
    } else {
      line("default",
           fmt::format("{}; gain {:.2f}x{}", formatTime(usual.median()),
                       usual.median() / summary.best->trial.median(),
                       summary.best->trial.clearlyBeats(usual) ? "" : ", which is a tie"));
    }
  }

  void writeGroups() {
    for (const GroupSummary &group : summary.groups) {
      const Roofline &roofline = group.study.roofline;
      const std::optional<double> share =
          group.best ? roofline.shareAt(group.best->median()) : std::nullopt;
      const std::string limit =
          share ? fmt::format("; {:.0f}% of its {} limit", 100 * *share, roofline.limitName()) : "";
      const std::string speed =
          group.best ? fmt::format("{:3.0f}%, {}{}", 100 * shareOf(group, summary),
                                   group.count > 1 ? fmt::format("{} x ", group.count) : "",
                                   formatTime(group.best->median()))
                     : "not timed";
      line(&group == summary.groups.data() ? "groups" : "",
           fmt::format("{} {}: {}; {} tried{}", group.name, speed, group.description, group.tried,
                       limit));
    }
  }

  void writeCounts() {
    const char *about = summary.validIsEstimate ? "about " : "";
    line("space",
         fmt::format("{0:.15g} declared = {1}{2:.15g} valid + {1}{3:.15g} ruled out by constraints",
                     summary.declared, about, summary.valid, summary.declared - summary.valid));
    about = summary.inShardIsEstimate ? "about " : "";
    if (!summary.shard.isWhole())
      line("shard", fmt::format("{}/{} has {}{:.15g} of the valid ones", summary.shard.index,
                                summary.shard.count, about, summary.inShard));
    std::vector<std::string> counts;
    counts.reserve(summary.statuses.size());
    for (const auto &[status, count] : summary.statuses)
      counts.push_back(fmt::format("{} {}", count, nameOf(status)));
    line("tried",
         fmt::format("{}{}{}; {} from the database; {}{:.15g} not tried{}", summary.tried,
                     counts.empty() ? "" : " = ", fmt::join(counts, " + "), summary.reused, about,
                     std::max(0.0, summary.inShard - static_cast<double>(summary.tried)),
                     summary.interrupted ? "; interrupted, and a rerun continues" : ""));
  }

  void writeReasons() {
    for (std::size_t i = 0; i < std::min(summary.reasons.size(), shownReasons); ++i) {
      const auto &[count, example] = summary.reasons[i];
      line(i == 0 ? "reasons" : "",
           fmt::format("{} {}{}, as trial {}: {}", count, nameOf(example.status),
                       example.stage.empty() ? "" : " in " + example.stage, example.id,
                       abbreviate(example.reason.substr(0, example.reason.find('\n')), 400)));
    }
    if (summary.reasons.size() > shownReasons)
      line("", fmt::format("and {} other reasons; see `tune trials`",
                           summary.reasons.size() - shownReasons));
  }

  const Summary &summary;
  const Study &study;
  std::string text;
};

} // namespace

std::string describe(const Summary &summary) { return SummaryWriter(summary).write(); }

std::string describe(const std::vector<RunnerReport> &runners) {
  std::vector<std::size_t> kernels;
  std::size_t losses = 0;
  for (const RunnerReport &runner : runners) {
    if (!runner.hostName.empty())
      kernels.push_back(runner.kernels);
    losses += runner.losses;
  }
  return fmt::format("runners: {} of {} came; kernels run: {}; lost on the way: {}\n",
                     kernels.size(), runners.size(), fmt::join(kernels, " + "), losses);
}

std::string describeSpeed(const Trial &trial, const Study &study) {
  const Estimate time = trial.time.value_or(Estimate());
  std::string text = fmt::format("{} ({} to {})", formatTime(time.median), formatTime(time.low),
                                 formatTime(time.high));
  const double seconds = Seconds(time.median).count();
  if (study.bytes > 0 && seconds > 0)
    text += ", " + rateOf(study.bytes / seconds, "GB/s");
  if (study.flops > 0 && seconds > 0)
    text += ", " + rateOf(study.flops / seconds, "GFLOP/s");
  return text;
}

} // namespace tiletune::inline tuner_cli
