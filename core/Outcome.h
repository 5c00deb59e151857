#pragma once

#include "core/Time.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tiletune {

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

/// The times of a kernel that gave the right answer.
struct Measurement {
  std::vector<Micros> samples;
};

using Outcome = std::variant<Measurement, Failure>;

} // namespace tiletune
