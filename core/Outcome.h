#pragma once

#include "core/Time.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tiletune::inline core {

enum class Status : std::uint8_t {
  Ok,
  Checked,
  Duplicate,
  Rejected,
  OverLimit,
  CompileError,
  Crashed,
  TimedOut,
  WrongResult,
};

/// The public names, in the order of the enumerators.
inline constexpr std::array<std::string_view, 9> statusNames = {
    "ok",      "checked",   "duplicate",   "rejected", "over_limit", "compile_error",
    "crashed", "timed_out", "wrong_result"};

inline std::string_view nameOf(Status status) {
  return statusNames.at(static_cast<std::size_t>(status));
}

inline std::optional<Status> parseStatus(std::string_view name) {
  for (std::size_t i = 0; i < statusNames.size(); ++i)
    if (statusNames.at(i) == name)
      return static_cast<Status>(i);
  return std::nullopt;
}

/// Why a candidate has no time.
struct Failure {
  Status status = Status::CompileError;
  std::string stage; ///< parse, transform, lower, codegen, assemble, load, verify or time.
  std::string reason;
};

/// The stage of a Failure that is the emulator's and not the kernel's, and so is never stored.
inline constexpr const char *emulatorGapStage = "emulate";

/// The times of a kernel that gave the right answer.
struct Measurement {
  std::vector<Micros> samples;
  double clockMhz = 0; ///< The median SM clock during the samples; 0 for a CPU.
};

/// Requests to global memory, with the 32-byte sectors that they touch and the bytes that they use.
struct GlobalTraffic {
  std::int64_t requests = 0;
  std::int64_t sectors = 0;
  std::int64_t bytes = 0;
};

/// What the emulator counted in some blocks of one launch.
struct AccessCounts {
  GlobalTraffic loads;
  GlobalTraffic stores;
  std::int64_t sharedRequests = 0;
  std::int64_t bankConflicts = 0;
  std::int64_t activeThreads = 0; ///< The most threads of one block that touched memory.
};

/// A kernel that gave the right answer, and was not timed.
struct Checked {
  double coverage = 1;              ///< The share of the blocks that had every check.
  std::vector<AccessCounts> counts; ///< For each launch, if it was emulated.
  double blocksRun = 1;             ///< The share that ran, with or without race detection.
};

using Outcome = std::variant<Measurement, Checked, Failure>;

} // namespace tiletune::inline core
