#include "tuner/search/Speeds.h"

#include <algorithm>
#include <cmath>

namespace tiletune::inline tuner_search {

std::vector<std::optional<double>> standardSpeeds(const Times &times) {
  const auto lengthOf = [](const std::optional<Micros> &time) {
    return std::max(time.value_or(Micros()).count(), 1e-9);
  };
  const std::vector<std::size_t> timed = fastestFirst(times);
  std::vector<double> values;
  values.reserve(timed.size());
  for (const std::size_t i : timed)
    values.push_back(lengthOf(times[timed[0]]) / lengthOf(times[i]));
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values)
    mean += value / count;
  double variance = 1e-12;
  for (const double value : values)
    variance += (value - mean) * (value - mean) / count;
  std::vector<std::optional<double>> speeds(times.size());
  for (std::size_t i = 0; i < timed.size(); ++i)
    speeds[timed[i]] = (values[i] - mean) / std::sqrt(variance);
  return speeds;
}

Eigen::VectorXd speedVector(const Times &times) {
  Eigen::VectorXd speeds(times.size());
  std::ranges::transform(standardSpeeds(times), speeds.begin(),
                         [](std::optional<double> speed) { return speed.value_or(0); });
  return speeds;
}

std::vector<std::size_t> fastestFirst(const Times &times) {
  std::vector<std::size_t> timed;
  for (std::size_t i = 0; i < times.size(); ++i)
    if (times[i])
      timed.push_back(i);
  std::ranges::sort(timed, {}, [&](std::size_t i) { return std::pair(times[i], i); });
  return timed;
}

std::vector<std::size_t> representatives(const Times &times, std::size_t most, Random &random) {
  std::vector<std::size_t> chosen = fastestFirst(times);
  keepSample(chosen, most / 2, most, random);
  return chosen;
}

} // namespace tiletune::inline tuner_search
