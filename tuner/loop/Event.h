#pragma once

// What a call into the library reports while it runs.

#include "results/Check.h"
#include "tuner/loop/Summary.h"

#include <functional>

namespace tiletune::inline tuner_loop {

/// How far the search of one problem has got.
struct RunProgress {
  std::size_t done = 0;
  double total = 0; ///< The most that it may try.
  std::optional<Micros> best;
  Seconds left{};
  std::optional<std::size_t> passed; ///< In a check, which has no best.
};

/// What one runner, with those that replaced it, has done.
struct RunnerReport {
  std::string hostName;   ///< The last; empty if no runner has come.
  std::optional<int> gpu; ///< If GPUs were chosen by number.
  std::size_t kernels = 0;
  std::size_t losses = 0;
};

struct NoticeEvent {
  std::string text;
};

struct WarningEvent {
  std::string text;
};

/// Something slow has begun, such as "computing the reference".
struct PhaseEvent {
  std::string activity;
};

/// A trial has been stored.
struct TrialEvent {
  Trial trial;
  RunProgress progress;
};

/// A problem is finished.
struct ProblemEvent {
  Summary summary;
};

/// The runners of one model of device are finished. It comes only for several, or remote ones.
struct RunnersEvent {
  std::vector<RunnerReport> runners;
};

/// A regression gate has reached a verdict on one winner.
struct CheckEvent {
  Check check;
};

using Event = std::variant<NoticeEvent, WarningEvent, PhaseEvent, TrialEvent, ProblemEvent,
                           RunnersEvent, CheckEvent>;

/// Is called on any of the library's threads, but never on two at once. It must not throw.
using EventHandler = std::function<void(const Event &)>;

} // namespace tiletune::inline tuner_loop
