// tune compare A.db B.db

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/cli/output/GateOutput.h"
#include "tuner/cli/output/QueryOutput.h"
#include "tuner/cli/output/SummaryText.h"

#include <fmt/format.h>

namespace tiletune {
namespace {

using Key = std::tuple<std::string, std::string, std::string, std::string, int>;

Key keyOf(const Study &study) {
  return {study.space, canonicalKey(study.problem), study.device, study.cache, study.threads};
}

struct Side {
  Side(const std::string &name, const Filter &filter) : database(name, Database::Mode::Read) {
    if (!std::filesystem::exists(name))
      throw InputError(name + " does not exist");
    forEachWinner(database, filter,
                  [&](const TrialReport &winner) { winners[keyOf(winner.study)] = winner; });
    for (const Study &study : currentStudies(database, filter))
      if (study.winner == 0)
        withoutWinner.insert(keyOf(study));
  }

  std::vector<Micros> samplesOf(const Trial &trial) {
    const std::vector<double> times = decidingSamples(database, trial.id);
    return times.empty() ? std::vector{trial.median()}
                         : std::vector<Micros>(times.begin(), times.end());
  }

  Database database;
  std::map<Key, TrialReport> winners;
  std::set<Key> withoutWinner;
};

std::string onlyIn(const std::string &name, const Study &study) {
  return fmt::format("only {} has a winner for {}", name, headingOf(study));
}

} // namespace

int runCompare(const Options &options) {
  GateOutput output(options);
  Side before(options.files.at(0), filterOf(options));
  Side after(options.files.at(1), filterOf(options));
  bool compared = false;
  for (const auto &[key, old] : before.winners) {
    if (after.withoutWinner.contains(key)) {
      output.add({old, GateVerdict::Broken, "no candidate passed in " + options.files[1]});
    } else if (const auto found = after.winners.find(key); found != after.winners.end()) {
      const Trial &now = found->second.trial;
      const TimeRatio ratio = unpairedRatio(before.samplesOf(old.trial), after.samplesOf(now));
      Check check{old,         judge(ratio, output.threshold()), "", ratio, old.trial.median(),
                  now.median()};
      if (const std::string &arch = found->second.study.arch; arch != old.study.arch)
        check.reason = fmt::format("built for {}, and the baseline for {}", arch, old.study.arch);
      if (now.kernel == old.trial.kernel) {
        check.reason = "the code is the same, so any difference is the machine's";
        check.verdict = check.verdict == GateVerdict::Noisy ? GateVerdict::Passed : check.verdict;
      }
      output.add(check);
    } else {
      output.leaveOut(onlyIn(options.files[0], old.study));
      continue;
    }
    compared = true;
  }
  for (const auto &[key, winner] : after.winners)
    if (!before.winners.contains(key))
      output.leaveOut(onlyIn(options.files[1], winner.study));
  if (!compared)
    throw InputError(
        fmt::format("{} has no baseline for {}: they have no winner of the same problem, "
                    "device, cache mode and threads",
                    options.files[0], options.files[1]));
  return output.finish();
}

} // namespace tiletune
