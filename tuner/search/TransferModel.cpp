#include "tuner/search/TransferModel.h"

#include "tuner/search/Speeds.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace tiletune::inline tuner_search {
namespace {

constexpr std::size_t leastTimed = 2;
constexpr std::size_t mostPoints = 256;
constexpr std::size_t mostPointsInAll = 1024;
constexpr int fittingSteps = 10;

Times timesOf(const PastRun &run) {
  Times times;
  times.reserve(run.size());
  for (const PastTrial &trial : run)
    times.push_back(trial.time);
  return times;
}

bool isEnough(const PastRun &run) { return fastestFirst(timesOf(run)).size() >= leastTimed; }

/// At most `most` of the run's trials. Failures stand in as very slow, and get up to a quarter.
std::pair<std::vector<Bindings>, Times> lessonsOf(const PastRun &run, std::size_t most,
                                                  Random &random) {
  std::vector<Bindings> configs;
  for (const PastTrial &trial : run)
    if (!trial.time)
      configs.push_back(trial.config);
  keepSample(configs, 0, most / 4, random);
  const Times all = timesOf(run);
  const std::vector<std::size_t> ranked = fastestFirst(all);
  Times times(configs.size(), all[ranked[ranked.size() * 9 / 10]]);
  for (const std::size_t i : representatives(all, most - configs.size(), random)) {
    configs.push_back(run[i].config);
    times.push_back(all[i]);
  }
  return {std::move(configs), std::move(times)};
}

} // namespace

PastRun usablePart(PastRun run, const Space &space) {
  std::erase_if(run, [&](const PastTrial &trial) {
    return std::ranges::any_of(space.parameters, [&](const Parameter &parameter) {
      return parameter.values.size() > 1 && !lookup(trial.config, parameter.name);
    });
  });
  // The models cannot see a parameter that is pinned here, so its other values would be noise.
  PastRun alike = run;
  std::erase_if(alike, [&](const PastTrial &trial) {
    return std::ranges::any_of(space.parameters, [&](const Parameter &parameter) {
      const Value *value = lookup(trial.config, parameter.name);
      return parameter.values.size() == 1 && value && *value != parameter.values[0];
    });
  });
  if (isEnough(alike) && 10 * alike.size() >= run.size())
    return alike;
  return isEnough(run) ? run : PastRun();
}

std::vector<Config> favourites(std::span<const PastRun> runs, const ValidSet &valid,
                               std::size_t places) {
  std::vector<Config> configs;
  for (const PastRun &run : runs) {
    const std::vector<std::size_t> ranked = fastestFirst(timesOf(run));
    for (std::size_t place = 0; place < std::min(places, ranked.size()); ++place)
      configs.push_back(valid.nearest(run[ranked[place]].config));
  }
  std::erase_if(configs, [&](const Config &config) { return !valid.isInShard(config); });
  return configs;
}

TransferModel::TransferModel(std::span<const PastRun> runs, const Features &features,
                             Random &random) {
  for (const PastRun &run : runs) {
    const auto [configs, times] =
        lessonsOf(run, std::min(mostPoints, mostPointsInAll / runs.size()), random);
    Eigen::VectorXd targets = speedVector(times);
    Model model{Covariance(features.kinds()), features.of(configs)};
    model.covariance.fit(model.points, targets, fittingSteps);
    const Eigen::LLT<Eigen::MatrixXd> factor(model.covariance.among(model.points));
    targets -= model.covariance.priorMean(model.points).cast<double>();
    model.coefficients = Eigen::VectorXf::Zero(targets.size());
    if (factor.info() == Eigen::Success)
      model.coefficients = factor.solve(targets).cast<float>();
    models.push_back(std::move(model));
  }
}

std::vector<const Covariance *> TransferModel::covariances() const {
  std::vector<const Covariance *> all;
  all.reserve(models.size());
  for (const Model &model : models)
    all.push_back(&model.covariance);
  return all;
}

Points TransferModel::forecasts(const Points &points) const {
  Points result(points.rows(), std::ssize(models));
  for (Eigen::Index column = 0; column < result.cols(); ++column) {
    const auto &[covariance, known, coefficients] = models[column];
    result.col(column) =
        covariance.priorMean(points) + covariance.combine(known, coefficients, points);
  }
  // About as wide as the other features, and stretched at the fast end, where the search is.
  result /= 3;
  return result.array() + (1.5F * result.array().max(0).square());
}

} // namespace tiletune::inline tuner_search
