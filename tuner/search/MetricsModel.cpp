#include "tuner/search/MetricsModel.h"

#include "tuner/search/Posterior.h"

#include <algorithm>

namespace tiletune::inline tuner_search {
namespace {

constexpr int fittingSteps = 6;

/// 1 if more of the metric is usually faster, -1 if it is usually slower, and else 0.
float usualEffectOf(const std::string &name) {
  if (name == "arithmetic_percent" || name == "vector_bits" || name == "resident_threads")
    return 1;
  return name == "spills" ? -1 : 0;
}

/// Logarithms that span at most 1. A kernel without the metric counts as average.
Eigen::VectorXf columnOf(const std::string &name, std::span<const CodeMetrics *const> kernels) {
  Eigen::ArrayXf logs = Eigen::ArrayXf::Zero(std::ssize(kernels));
  Eigen::ArrayXf known = logs;
  for (Eigen::Index row = 0; row < logs.size(); ++row) {
    if (const auto found = kernels[row]->find(name); found != kernels[row]->end()) {
      logs[row] = static_cast<float>(std::log2(1 + std::clamp(found->second, 0.0, 1e15)));
      known[row] = 1;
    }
  }
  logs = known * (logs - (logs.sum() / std::max(1.0F, known.sum())));
  return logs / std::max(1.0F, logs.maxCoeff() - logs.minCoeff());
}

} // namespace

std::vector<float> MetricsModel::expectedImprovements(const Covariance &plain,
                                                      std::vector<FeatureKind> kinds,
                                                      const CompiledPoints &tried,
                                                      std::span<const std::optional<double>> speeds,
                                                      const CompiledPoints &ready) {
  if (!covariance)
    for (const auto &[name, value] : *ready.metrics.front())
      names.push_back(name);
  std::vector<const CodeMetrics *> kernels = tried.metrics;
  kernels.insert(kernels.end(), ready.metrics.begin(), ready.metrics.end());
  Points all(kernels.size(), kinds.size() + names.size());
  all.leftCols(tried.points.cols()) << tried.points, ready.points;
  for (const std::string &name : names) {
    const float effect = usualEffectOf(name);
    all.col(std::ssize(kinds)) = (effect < 0 ? -1.0F : 1.0F) * columnOf(name, kernels);
    kinds.push_back(effect == 0 ? FeatureKind::Metric : FeatureKind::Merit);
  }

  const Eigen::Index count = tried.points.rows();
  if (!names.empty() && !covariance)
    covariance.emplace(kinds);
  if (covariance && count >= nextFit) {
    nextFit = count + std::max<Eigen::Index>(2, count / 6);
    std::vector<Eigen::Index> timed;
    std::vector<double> targets;
    for (Eigen::Index row = 0; row < count; ++row) {
      if (const std::optional<double> speed = speeds[row]) {
        timed.push_back(row);
        targets.push_back(*speed);
      }
    }
    covariance->fit(all(timed, Eigen::all), Eigen::VectorXd::Map(targets.data(), std::ssize(timed)),
                    fittingSteps);
  }

  Posterior posterior(covariance ? *covariance : plain, all.cols());
  for (Eigen::Index row = 0; row < count; ++row)
    posterior.addPoint(all.row(row));
  posterior.addCandidates(all.bottomRows(ready.points.rows()));
  posterior.setTargets(speeds);
  const auto best = static_cast<float>(std::ranges::max(speeds).value_or(0));
  std::vector<float> gains(ready.metrics.size());
  for (Eigen::Index row = 0; float &gain : gains)
    gain = posterior.expectedImprovement(row++, best);
  return gains;
}

} // namespace tiletune::inline tuner_search
