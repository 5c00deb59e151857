#pragma once

#include "tuner/search/Covariance.h"
#include "tuner/search/Strategy.h"

namespace tiletune::inline tuner_search {

/// The most past runs that a search learns from. Each one adds to the cost of every choice.
inline constexpr std::size_t mostPastRuns = 8;

/// The trials of `run` that say something about `space`; none if too few do.
PastRun usablePart(PastRun run, const Space &space);

/// The valid configurations nearest to each run's `places` fastest.
std::vector<Config> favourites(std::span<const PastRun> runs, const ValidSet &valid,
                               std::size_t places);

/// A model of each past run. Their forecasts are features of the search's own model, which so
/// finds out how far each can be trusted.
class TransferModel {
public:
  TransferModel(std::span<const PastRun> runs, const Features &features, Random &random);

  std::size_t size() const { return models.size(); }
  std::vector<const Covariance *> covariances() const;
  /// A column for each run.
  Points forecasts(const Points &points) const;

private:
  struct Model {
    Covariance covariance;
    Points points;
    Eigen::VectorXf coefficients;
  };

  std::vector<Model> models;
};

} // namespace tiletune::inline tuner_search
