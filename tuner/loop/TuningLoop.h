#pragma once

#include "results/StudyStore.h"
#include "tuner/loop/Budget.h"
#include "tuner/loop/Evaluator.h"
#include "tuner/loop/Summary.h"
#include "tuner/search/Strategy.h"

namespace tiletune {

/// Where a run stands.
struct RunProgress {
  std::size_t done = 0;
  double total = 0; ///< The most that it may try.
  std::optional<Micros> best;
  Seconds left{};
  std::optional<std::size_t> passed; ///< In a check, which has no best.
};

/// Hears what a run does. This one says nothing.
class Observer {
public:
  virtual ~Observer() = default;
  virtual void say(const std::string & /*line*/) {}
  virtual void began(const std::string & /*activity*/) {}
  virtual void ended(const Trial & /*trial*/, const RunProgress & /*progress*/) {}
  virtual void warn(const std::string & /*text*/) {}
};

struct LoopOptions {
  Budget budget = Seconds(60);
  std::size_t batchSize = 4;
  /// With several runners there are no batches: compiling and measuring go on side by side.
  bool streaming = false;
  std::size_t compileWorkers = 1;
  Seconds timeout{30};
  std::set<Status> retry;
  std::uint64_t seed = 0;
  std::optional<Config> defaultConfig;
  /// Whether a stored configuration outside this run's pins still belongs to the space.
  std::function<bool(const Bindings &)> inSpace;
  /// Trials that a check found wrong, by their kernel's digest. Those kernels are not run.
  std::map<std::string, Trial> ruledOut;
  Clock clock = steadyNow;
};

/// What a loop works with.
struct LoopParts {
  const ValidSet &valid;
  Strategy &strategy;
  Evaluator &evaluator;
  StudyStore &store;
  Observer &observer;
};

/// Tunes one problem until the budget or the space is spent, storing each trial as it ends. After
/// Ctrl-C it returns what it has.
Summary tuneProblem(const LoopParts &parts, const LoopOptions &options);
/// The same with an evaluator that verifies, and does not time.
Summary checkProblem(const LoopParts &parts, const LoopOptions &options);

} // namespace tiletune
