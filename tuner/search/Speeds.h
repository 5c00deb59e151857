#pragma once

// What the models learn from.

#include "core/Time.h"
#include "tuner/space/Random.h"

#include <Eigen/Core>
#include <optional>

namespace tiletune::inline tuner_search {

/// For each trial its time, or nothing if it failed.
using Times = std::vector<std::optional<Micros>>;

/// The speeds that go with `times`, scaled to a mean of 0 and a variance of 1. Unlike times, speeds
/// keep the good candidates apart and the hopeless ones together.
std::vector<std::optional<double>> standardSpeeds(const Times &times);
/// The same for trials that all have a time.
Eigen::VectorXd speedVector(const Times &times);

/// The positions of the trials that have a time, fastest first.
std::vector<std::size_t> fastestFirst(const Times &times);

/// The same, but at most `most`: the fastest for one half, and a sample of the rest for the other.
std::vector<std::size_t> representatives(const Times &times, std::size_t most, Random &random);

} // namespace tiletune::inline tuner_search
