// The models behind the Bayesian search, against plain computations.

#include "tuner/search/FailureModel.h"
#include "tuner/search/Posterior.h"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <random>

namespace tiletune {
namespace {

using enum FeatureKind;

const std::vector<FeatureKind> &kinds() {
  static const std::vector all = {Magnitude, Identity, Alignment};
  return all;
}

Points randomPoints(Eigen::Index count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-0.5F, 0.5F);
  Points points(count, 3);
  for (Eigen::Index i = 0; i < count; ++i)
    points.row(i) << uniform(random), static_cast<float>(random() % 3), uniform(random);
  return points;
}

Eigen::VectorXd targetsAt(const Points &points) {
  return ((6 * points.col(0).array()).sin() + points.col(1).array() - 1).cast<double>();
}

double logLikelihood(const Covariance &covariance, const Points &points,
                     const Eigen::VectorXd &targets) {
  const Eigen::LLT<Eigen::MatrixXd> factor(covariance.among(points));
  return (-targets.dot(factor.solve(targets)) / 2) -
         factor.matrixLLT().diagonal().array().log().sum();
}

TEST(Covariance, TheGradientMatchesFiniteDifferences) {
  const Points points = randomPoints(25, 1);
  const Eigen::VectorXd targets = targetsAt(points);
  const Covariance covariance(kinds());
  const Eigen::ArrayXd gradient = covariance.likelihoodGradient(points, targets);
  ASSERT_EQ(gradient.size(), 8);
  constexpr double step = 0.02;
  for (Eigen::Index i = 0; i < gradient.size(); ++i) {
    const auto moved = [&](double distance) {
      Covariance other = covariance;
      other.setLogWeight(i, covariance.logWeight(i) + distance);
      return logLikelihood(other, points, targets);
    };
    EXPECT_NEAR(gradient[i], (moved(step) - moved(-step)) / (2 * step),
                0.01 * (1 + std::abs(gradient[i])))
        << "weight " << i;
  }
}

TEST(Posterior, AddingPointsAndCandidatesInAnyOrderMatchesADenseSolve) {
  const Points points = randomPoints(40, 2);
  const Points candidates = randomPoints(10, 3);
  const Eigen::VectorXd targets = targetsAt(points);
  const Covariance covariance(kinds());
  Posterior posterior(covariance, 3);
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    if (i == 15)
      posterior.addCandidates(candidates.topRows(5));
    posterior.addPoint(points.row(i));
  }
  posterior.setTargets(std::vector<std::optional<double>>(targets.begin(), targets.end()));
  posterior.addCandidates(candidates.bottomRows(5));

  const Eigen::LLT<Eigen::MatrixXd> factor(covariance.among(points));
  const Eigen::VectorXd solved =
      factor.solve(targets - covariance.priorMean(points).cast<double>());
  for (Eigen::Index i = 0; i < candidates.rows(); ++i) {
    const Eigen::VectorXd between = covariance.between(points, candidates.row(i)).cast<double>();
    EXPECT_NEAR(posterior.mean(i), covariance.priorMean(candidates)[i] + between.dot(solved), 1e-3);
    EXPECT_NEAR(posterior.variance(i),
                covariance.variances(candidates)[i] - between.dot(factor.solve(between)), 1e-3);
  }
}

TEST(FailureModel, LearnsALimitAndABadValue) {
  const Points points = randomPoints(300, 4);
  std::vector<bool> passed;
  for (const auto &point : points.rowwise())
    passed.push_back(point[0] < 0.1F && point[1] != 2);
  Random random(1);
  const FailureModel model(points, kinds(), passed, random);
  EXPECT_GT(model.chanceOfPassing(Eigen::RowVector3f(-0.3F, 0, 0)), 0.9);
  EXPECT_LT(model.chanceOfPassing(Eigen::RowVector3f(0.4F, 0, 0)), 0.1);
  EXPECT_LT(model.chanceOfPassing(Eigen::RowVector3f(-0.3F, 2, 0)), 0.1);
}

} // namespace
} // namespace tiletune
