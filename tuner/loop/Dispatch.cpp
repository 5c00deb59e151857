#include "tuner/loop/Dispatch.h"

#include "core/Interrupt.h"
#include "tuner/loop/BackgroundJobs.h"

#include <algorithm>
#include <utility>

namespace tiletune::inline tuner_loop {
namespace {

class Pipeline {
public:
  Pipeline(Evaluator &evaluator, const LoopOptions &options, Search &search)
      : evaluator(evaluator), options(options), search(search) {}

  void run(FullVerification &verification, Retiming &retiming) {
    try {
      for (;;) {
        // One to measure and one to wait, so that no runner is idle while the strategy chooses.
        while (!ready.empty() && measuring < 2 * runners() && !search.mustStop()) {
          measure(std::move(ready.front()));
          ready.pop_front();
        }
        if (!search.mustStop())
          choose();
        if (jobs.empty())
          return;
        jobs.finishSome();
        verification.reviewLeader();
        retiming.checkDrift();
      }
    } catch (...) {
      jobs.abandon();
      throw;
    }
  }

private:
  struct Candidate {
    Config config;
    Build build;

    const Kernel &kernel() const { return std::get<Kernel>(build); }
  };

  std::size_t runners() const { return std::max<std::size_t>(1, evaluator.runners()); }

  /// The strategy knows nothing of the candidates in flight, so there are no more than it takes.
  void choose() {
    const auto below = [](std::size_t limit, std::size_t used) {
      return limit - std::min(limit, used);
    };
    const std::size_t workers = options.compileWorkers;
    const std::size_t room =
        std::min(below(2 * workers, building),
                 below((2 * runners()) + workers, building + ready.size() + measuring));
    // A model is brought up to date once for all that it is asked for.
    if (room == 0 || room < std::min(runners() / 2, workers))
      return;
    search.absorbStored();
    for (const Config &config : search.choose(room)) {
      search.prepare();
      ++building;
      jobs.start([this, config]() -> BackgroundJobs::Continuation {
        return [this, candidate = Candidate{config, std::move(evaluator.build({&config, 1})[0])}] {
          --building;
          built(candidate);
        };
      });
    }
  }

  void built(Candidate candidate) {
    if (search.recordIfKnown(candidate.config, candidate.build))
      return;
    const auto [entry, isFirst] = sameCode.try_emplace(candidate.kernel().digest());
    if (isFirst)
      ready.push_back(std::move(candidate));
    else
      entry->second.push_back(std::move(candidate));
  }

  void measure(Candidate candidate) {
    ++measuring;
    jobs.start([this, candidate = std::move(candidate),
                best = search.trials().bestTime()]() -> BackgroundJobs::Continuation {
      return [this, candidate, evaluation = evaluator.measure(candidate.kernel(), best)] {
        --measuring;
        measured(candidate, evaluation);
      };
    });
  }

  void measured(const Candidate &candidate, const Evaluation &evaluation) {
    search.record(candidate.config, candidate.kernel(), evaluation);
    auto waiting = sameCode.extract(candidate.kernel().digest());
    for (Candidate &other : waiting.mapped())
      built(std::move(other));
  }

  Evaluator &evaluator;
  const LoopOptions &options;
  Search &search;
  std::size_t building = 0;
  std::size_t measuring = 0;
  std::deque<Candidate> ready;
  /// For each kernel that is ready or being measured, the other candidates with its digest.
  std::map<std::string, std::vector<Candidate>> sameCode;
  BackgroundJobs jobs;
};

class Batches {
public:
  Batches(Evaluator &evaluator, const LoopOptions &options, Search &search)
      : evaluator(evaluator), options(options), search(search) {}

  void run(FullVerification &verification, Retiming &retiming) {
    for (bool more = true; more && goesOn();) {
      evaluator.acquire();
      search.absorbStored();
      const bool hasCompiled = compileBatch();
      more = hasCompiled || !ready.empty();
      // One of each batch is timed, whatever its metrics.
      for (bool must = true; !ready.empty() && goesOn() && measureNext(must); must = !hasCompiled)
        verification.reviewLeader();
      if (more) {
        verification.reviewLeader();
        retiming.checkDrift();
      }
      evaluator.release();
    }
  }

private:
  bool goesOn() { return search.trialsLeft() > 0 && !search.mustStop(); }

  bool compileBatch() {
    const std::vector<Config> batch = search.choose(options.batchSize);
    if (batch.empty())
      return false;
    search.prepare();
    std::vector<Build> built = evaluator.build(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      search.holdBack(batch[i]);
      const auto *kernel = std::get_if<Kernel>(&built[i]);
      ready.push_back({batch[i], kernel ? kernel->metrics : CodeMetrics()});
      builds.push_back(std::move(built[i]));
    }
    return true;
  }

  bool measureNext(bool must) {
    throwIfInterrupted();
    const std::optional<std::size_t> picked = search.pick(ready, must);
    if (!picked)
      return false;
    const Config config = ready[*picked].config;
    const Build build = std::move(builds[*picked]);
    ready.erase(ready.begin() + static_cast<std::ptrdiff_t>(*picked));
    builds.erase(builds.begin() + static_cast<std::ptrdiff_t>(*picked));
    // A run beside this one may have tried it since it was compiled.
    if (!search.trials().find(config) && !search.recordIfKnown(config, build)) {
      const auto &kernel = std::get<Kernel>(build);
      search.record(config, kernel, evaluator.measure(kernel, search.trials().bestTime()));
    }
    return true;
  }

  Evaluator &evaluator;
  const LoopOptions &options;
  Search &search;
  std::vector<ReadyCandidate> ready;
  std::vector<Build> builds; ///< Of each of those.
};

} // namespace

void dispatchInBatches(Evaluator &evaluator, const LoopOptions &options, Search &search,
                       FullVerification &verification, Retiming &retiming) {
  Batches(evaluator, options, search).run(verification, retiming);
}

void dispatchPipelined(Evaluator &evaluator, const LoopOptions &options, Search &search,
                       FullVerification &verification, Retiming &retiming) {
  Pipeline(evaluator, options, search).run(verification, retiming);
}

} // namespace tiletune::inline tuner_loop
