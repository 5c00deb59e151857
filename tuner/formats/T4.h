#pragma once

// T4, the autotuning community's format for results.

#include "core/Json.h"
#include "results/Records.h"

#include <span>

namespace tiletune::inline tuner_formats {

/// Each word that "invalidity" may be, with the status that it stands for.
inline constexpr auto t4Invalidities = std::to_array<std::pair<std::string_view, Status>>({
    {"correct", Status::Ok},
    {"constraints", Status::Rejected},
    {"compile", Status::CompileError},
    {"runtime", Status::Crashed},
    {"timeout", Status::TimedOut},
    {"correctness", Status::WrongResult},
});

/// The keys of a T4 file that go before its "results".
Json t4Header();

/// An item of "results". `outcome` is the report's trial, or the one that it is a duplicate of,
/// and `samples` are that one's. What T4 has no place for goes under "tiletune".
Json t4Result(const TrialReport &report, const Trial &outcome, std::span<const double> samplesUs);

} // namespace tiletune::inline tuner_formats
