#pragma once

#include "tuner/search/Covariance.h"

namespace tiletune::inline tuner_search {

/// A Gaussian process's belief about a set of candidates. A point or a candidate can be added
/// without solving for the others again.
class Posterior {
public:
  /// `covariance` must outlive it, and stay as it is.
  Posterior(const Covariance &covariance, Eigen::Index features);

  /// Adds a place that has been, or is being, tried.
  void addPoint(const Eigen::RowVectorXf &point);
  /// Forgets all but the first `count` points. `setTargets` has to follow.
  void keepPoints(Eigen::Index count);
  void addCandidates(const Points &added);
  /// Gives each point its target. One without is taken to be just as expected, so it only makes
  /// its surroundings less uncertain.
  void setTargets(std::span<const std::optional<double>> targets);

  Eigen::RowVectorXf candidate(Eigen::Index index) const { return candidates.row(index); }
  float mean(Eigen::Index index) const { return means[index]; }
  float variance(Eigen::Index index) const { return variances[index]; }
  /// By how much a candidate is expected to exceed `best`.
  float expectedImprovement(Eigen::Index index, float best) const;

private:
  void makeRoom(Eigen::Index morePoints, Eigen::Index moreCandidates);

  const Covariance *covariance;
  Eigen::Index pointCount = 0;
  Eigen::Index candidateCount = 0;
  // Each of these has spare room at its ends.
  Points points;
  Points candidates;
  Eigen::MatrixXd factor;    ///< The Cholesky factor of the points' covariance.
  Eigen::MatrixXf whitened;  ///< The candidates' covariances with the points, over that factor.
  Eigen::VectorXf surprises; ///< The targets, over that factor.
  Eigen::VectorXf means;
  Eigen::VectorXf variances;
};

} // namespace tiletune::inline tuner_search
