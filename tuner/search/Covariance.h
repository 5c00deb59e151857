#pragma once

#include "tuner/search/Features.h"

namespace tiletune::inline tuner_search {

/// How alike the speeds of two configurations are expected to be: a Matern 5/2 kernel with a
/// weight for each feature, plus an effect of each feature by itself, a constant and noise.
class Covariance {
public:
  using Rows = Eigen::Ref<const Points>;

  explicit Covariance(std::vector<FeatureKind> kinds);

  /// Takes `steps` toward the weights under which `targets`, which have a mean of 0 and a variance
  /// of 1, are likeliest. A prior holds them back while the points are few.
  void fit(const Points &points, const Eigen::VectorXd &targets, int steps);

  /// Expects the features to matter as they do, on the whole, in `others`. These have the same
  /// features, but for the forecasts.
  void inherit(const std::vector<const Covariance *> &others);

  /// What is expected of each of `rows` before any trial: a little more of powers of two, and of
  /// code with merits.
  Eigen::VectorXf priorMean(const Rows &rows) const;
  /// For each of `rows`, its covariances with `points` times `coefficients`. It is quickest for
  /// rows that are like the first.
  Eigen::VectorXf combine(const Points &points, const Eigen::ArrayXf &coefficients,
                          const Points &rows) const;
  /// Of each of `rows` with `point`, without noise.
  Eigen::ArrayXf between(const Rows &rows, const Eigen::RowVectorXf &point) const;
  /// Of each of `rows` with itself, without noise.
  Eigen::ArrayXf variances(const Rows &rows) const;
  /// The lower triangle for `points` among themselves, with noise.
  Eigen::MatrixXd among(const Points &points) const;
  double noise() const;

  double logWeight(Eigen::Index index) const { return std::log(weights[index]); }
  void setLogWeight(Eigen::Index index, double value) {
    weights[index] = static_cast<float>(std::exp(value));
  }
  /// Of the log likelihood, by the logarithm of each weight. Zero if it cannot be computed.
  Eigen::ArrayXd likelihoodGradient(const Points &points, const Eigen::VectorXd &targets) const;

private:
  Eigen::Index featureCount() const { return std::ssize(kinds); }
  float amplitude() const { return weights[2 * featureCount()]; }
  Eigen::ArrayXf squaredDistances(const Rows &rows, const Eigen::RowVectorXf &point) const;

  std::vector<FeatureKind> kinds;
  /// Each feature's weight in the distance, each feature's own effect, the amplitude, the noise.
  Eigen::ArrayXf weights;
  Eigen::ArrayXd priorLogs;
  Eigen::ArrayXd priorSpreads;
};

} // namespace tiletune::inline tuner_search
