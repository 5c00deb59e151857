#pragma once

#include "results/StudyStore.h"
#include "tuner/loop/Budget.h"
#include "tuner/loop/Evaluator.h"
#include "tuner/loop/EventSink.h"
#include "tuner/search/Strategy.h"

namespace tiletune::inline tuner_loop {

enum class LoopMode : std::uint8_t {
  Tune,   ///< Times the candidates, watches for drift, and holds finals.
  Screen, ///< Only times them, as a replay does.
  Check,  ///< Only verifies them.
};

struct LoopOptions {
  LoopMode mode = LoopMode::Tune;
  Budget budget = Seconds(60);
  std::size_t batchSize = 4;
  /// With several runners there are no batches: compiling and measuring go on side by side.
  bool pipelined = false;
  std::size_t compileWorkers = 1;
  Seconds timeout{30};
  std::set<Status> retry;
  bool allBlocks = false; ///< Whether a stored partial pass of the emulator is checked again.
  std::uint64_t seed = 0;
  std::optional<Config> defaultConfig;
  std::vector<Config> otherStarts; ///< They are tried after the default.
  /// Whether a stored configuration outside this run's pins still belongs to the space.
  std::function<bool(const Bindings &)> inSpace;
  /// Trials that a check found wrong, by their kernel's digest. Those kernels are not run.
  std::function<std::map<std::string, Trial>(const std::string &referenceDigest)> findRuledOut;
  /// Covers the device, the cache mode and the verifier: all that decides a kernel's measurement,
  /// apart from its code and the reference.
  std::string deviceDigest;
  Clock clock = steadyNow;
};

/// What a loop works with.
struct LoopParts {
  const ValidSet &valid;
  Strategy &strategy;
  Evaluator &evaluator;
  StudyStore &store;
  EventSink &events;
};

} // namespace tiletune::inline tuner_loop
