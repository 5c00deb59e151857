#include "tuner/loop/Dispatch.h"

#include <algorithm>
#include <utility>

namespace tiletune {

void TrialStream::run() {
  try {
    for (;;) {
      // One to measure and one to wait, so that no runner is idle while this thread thinks.
      while (!ready.empty() && measuring < 2 * loop.runners() && !loop.isOutOfTime()) {
        measure(std::move(ready.front()));
        ready.pop_front();
      }
      if (!loop.isOutOfTime())
        choose();
      if (jobs.empty())
        return;
      jobs.finishSome();
      loop.batchEnded();
    }
  } catch (...) {
    jobs.abandon();
    throw;
  }
}

/// The strategy knows nothing of the candidates on their way, so there are no more than it takes.
void TrialStream::choose() {
  const auto below = [](std::size_t limit, std::size_t used) {
    return limit - std::min(limit, used);
  };
  const std::size_t workers = loop.options.compileWorkers;
  const std::size_t room =
      std::min(below(2 * workers, building),
               below((2 * loop.runners()) + workers, building + ready.size() + measuring));
  // A model is brought up to date once for all that it is asked for.
  if (room == 0 || room < std::min(loop.runners() / 2, workers))
    return;
  loop.tell(std::exchange(untold, {}));
  loop.absorbStored();
  for (const Config &config : loop.choose(room)) {
    loop.prepare();
    ++building;
    jobs.start([this, config]() -> BackgroundJobs::Continuation {
      return
          [this, candidate = Candidate{config, std::move(loop.evaluator.build({&config, 1})[0])}] {
            --building;
            built(candidate);
          };
    });
  }
}

void TrialStream::built(Candidate candidate) {
  if (const std::optional<Evaluation> known = loop.knownVerdict(candidate.build)) {
    record(candidate, *known);
    return;
  }
  const auto [entry, isFirst] = twins.try_emplace(std::get<Kernel>(candidate.build).digest());
  if (isFirst)
    ready.push_back(std::move(candidate));
  else
    entry->second.push_back(std::move(candidate));
}

void TrialStream::measure(Candidate candidate) {
  ++measuring;
  jobs.start([this, candidate = std::move(candidate),
              best = loop.index.bestTime()]() -> BackgroundJobs::Continuation {
    return [this, candidate, verdict = loop.measure(candidate.build, best)] {
      --measuring;
      measured(candidate, verdict);
    };
  });
}

void TrialStream::measured(const Candidate &candidate, const Evaluation &verdict) {
  record(candidate, verdict);
  auto waiting = twins.extract(std::get<Kernel>(candidate.build).digest());
  for (Candidate &twin : waiting.mapped())
    built(std::move(twin));
}

void TrialStream::record(const Candidate &candidate, const Evaluation &verdict) {
  loop.record(candidate.config, candidate.build, verdict);
  untold.push_back(candidate.config);
}

} // namespace tiletune
