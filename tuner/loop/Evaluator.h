#pragma once

#include "core/Protocol.h"
#include "tuner/space/Space.h"
#include "tuner/workers/Lost.h"

namespace tiletune::inline tuner_loop {

/// What a problem's kernels have in common.
struct Work {
  double bytes = 0;
  double flops = 0;
  Micros floor{}; ///< The time of a kernel that does nothing.
  /// Covers what they are verified against: the reference's code, the arguments and the tolerance.
  std::string referenceDigest;
  std::vector<std::string> gaps; ///< As in Prepared.
  MinimumWork minimum;
  double footprint = 0; ///< At which to measure the device's limits; 0 for none.
};

using Build = std::variant<Kernel, Failure, Lost>;

struct Evaluation {
  std::variant<Measurement, Checked, Failure, Lost> outcome;
  std::string note;
  bool isScreened = false; ///< Whether a kernel that passed still lacks the full verification.
};

/// The one of several kernels that failed.
struct FailedKernel {
  std::size_t index = 0;
  Failure failure;
  bool isReproduced = true; ///< If not, it crashed once and then ran in a fresh runner.
};

/// Turns one problem's configurations into outcomes. A failing candidate is returned as a Failure;
/// invalid input and faults of the environment are thrown. Where there are several runners, `build`
/// and `measure` are called on several threads at once.
class Evaluator {
public:
  virtual ~Evaluator() = default;

  /// A lone runner keeps its device from `acquire` to `release`, and so no other run can come
  /// between the calls. Several runners lock their devices for each request instead.
  virtual void acquire() = 0;
  virtual void release() = 0;
  /// The time spent waiting for the machine so far.
  virtual Seconds waited() const = 0;

  /// How many kernels it could measure at once, now.
  virtual std::size_t runners() const { return 1; }

  /// Comes once, before any kernel is built or run.
  virtual Work prepare() = 0;
  virtual std::vector<Build> build(std::span<const Config> configs) = 0;
  /// Verifies, then times briefly unless this is a check. `best` is the time to beat.
  virtual Evaluation measure(const Kernel &kernel, std::optional<Micros> best) = 0;
  /// Gives the full verification to `kernel`, which `config` compiled to and `measure` screened.
  /// The outcome of a pass is Checked.
  virtual Evaluation verify(const Config &config, const Kernel &kernel) = 0;
  /// Comes after `prepare`. What cannot be measured stays unknown.
  virtual DeviceLimits measureLimits(const MeasureLimits &request) {
    return {request.footprint, request.type};
  }
  /// Names a kernel that has passed before. If two of those crash, the device is taken to be
  /// broken.
  virtual void noteKnownGood(const Kernel & /*kernel*/) {}
  /// For kernels that have passed before.
  virtual std::variant<Retimed, FailedKernel> retime(const Retime &request) = 0;
};

} // namespace tiletune::inline tuner_loop
