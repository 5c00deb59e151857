#include "tuner/search/Covariance.h"

#include <Eigen/Cholesky>

namespace tiletune {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::Index;

constexpr float constantTerm = 1;
constexpr float expectedAmplitude = 1;
constexpr float expectedNoise = 0.003F;
constexpr double leastNoise = 2e-4;

/// What is expected of a feature before any trial.
struct Expectation {
  double weight;
  double ownEffect;
};

Expectation expectationOf(FeatureKind kind) {
  switch (kind) {
  case FeatureKind::Identity:
    return {0.03, 0.02};
  case FeatureKind::Magnitude:
    return {1.5, 0.05};
  case FeatureKind::Forecast:
    return {0.2, 0.5};
  default:
    return {0.05, 0.05};
  }
}

/// 1 where an identity differs from `value`, else 0. Identities are whole numbers.
template <typename Column>
auto mismatches(const Column &column, float value) {
  return (column.array() - value).abs().min(1.0F);
}

} // namespace

Covariance::Covariance(std::vector<FeatureKind> featureKinds)
    : kinds(std::move(featureKinds)), weights((2 * featureCount()) + 2) {
  const Index count = featureCount();
  for (Index i = 0; i < count; ++i) {
    weights[i] = static_cast<float>(expectationOf(kinds[i]).weight);
    weights[count + i] = static_cast<float>(expectationOf(kinds[i]).ownEffect);
  }
  weights.tail(2) << expectedAmplitude, expectedNoise;
  priorLogs = weights.cast<double>().log();
  priorSpreads = ArrayXd::Constant(weights.size(), 1.8);
  priorSpreads.tail(2) << 1, 2;
}

double Covariance::noise() const { return leastNoise + weights[weights.size() - 1]; }

/// Scaled by the root of 5, as the Matern kernel takes them.
ArrayXf Covariance::distances(const Rows &rows, const Eigen::RowVectorXf &point) const {
  ArrayXf sum = ArrayXf::Zero(rows.rows());
  for (Index i = 0; i < featureCount(); ++i) {
    if (kinds[i] == FeatureKind::Identity)
      sum += weights[i] * mismatches(rows.col(i), point[i]);
    else
      sum += weights[i] * (rows.col(i).array() - point[i]).square();
  }
  return (5 * sum).sqrt().min(30.0F);
}

ArrayXf Covariance::between(const Rows &rows, const Eigen::RowVectorXf &point) const {
  const ArrayXf r = distances(rows, point);
  ArrayXf sum = constantTerm + (amplitude() * (1 + r + (r.square() / 3)) * (-r).exp());
  for (Index i = 0; i < featureCount(); ++i) {
    const float effect = weights[featureCount() + i];
    if (kinds[i] == FeatureKind::Identity)
      sum += effect * (1 - mismatches(rows.col(i), point[i]));
    else
      sum += (effect * point[i]) * rows.col(i).array();
  }
  return sum;
}

ArrayXf Covariance::variances(const Rows &rows) const {
  ArrayXf sum = ArrayXf::Constant(rows.rows(), constantTerm + amplitude());
  for (Index i = 0; i < featureCount(); ++i) {
    if (kinds[i] == FeatureKind::Identity)
      sum += weights[featureCount() + i];
    else
      sum += weights[featureCount() + i] * rows.col(i).array().square();
  }
  return sum;
}

Eigen::MatrixXd Covariance::among(const Points &points) const {
  const Index count = points.rows();
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(count, count);
  for (Index i = 0; i < count; ++i)
    matrix.col(i).tail(count - i) =
        between(points.bottomRows(count - i), points.row(i)).cast<double>();
  matrix.diagonal().array() += noise();
  return matrix;
}

/// Of the log likelihood, by the logarithm of each weight. Zero if it cannot be computed.
ArrayXd Covariance::likelihoodGradient(const Points &points, const Eigen::VectorXd &targets) const {
  const Index count = points.rows();
  const Index features = featureCount();
  ArrayXd gradient = ArrayXd::Zero(weights.size());
  const Eigen::LLT<Eigen::MatrixXd> factor(among(points));
  if (factor.info() != Eigen::Success)
    return gradient;
  const Eigen::MatrixXd inverse = factor.solve(Eigen::MatrixXd::Identity(count, count));
  const Eigen::VectorXd solved = inverse * targets;
  for (Index row = 0; row < count; ++row) {
    const Index below = count - row;
    // The slope by each entry of this column. One off the diagonal stands for its mirror too.
    ArrayXf slope =
        ((solved[row] * solved.tail(below)) - inverse.col(row).tail(below)).cast<float>();
    slope[0] /= 2;
    const ArrayXf r = distances(points.bottomRows(below), points.row(row));
    const ArrayXf decay = slope * (-r).exp();
    const ArrayXf byDistance = (-5.0F / 6 * amplitude()) * (1 + r) * decay;
    for (Index i = 0; i < features; ++i) {
      const auto column = points.col(i).tail(below);
      const float value = points(row, i);
      if (kinds[i] == FeatureKind::Identity) {
        gradient[i] += (byDistance * mismatches(column, value)).sum();
        gradient[features + i] += (slope * (1 - mismatches(column, value))).sum();
      } else {
        gradient[i] += (byDistance * (column.array() - value).square()).sum();
        gradient[features + i] += value * (slope * column.array()).sum();
      }
    }
    gradient[2 * features] += ((1 + r + (r.square() / 3)) * decay).sum();
    gradient[(2 * features) + 1] += slope[0];
  }
  return gradient * weights.cast<double>();
}

/// Resilient propagation: each weight has its own stride, which grows while its slope keeps its
/// sign.
void Covariance::fit(const Points &points, const Eigen::VectorXd &targets, int steps) {
  ArrayXd strides = ArrayXd::Constant(weights.size(), 0.3);
  ArrayXd before = ArrayXd::Zero(weights.size());
  for (int step = 0; step < steps; ++step) {
    const ArrayXd logs = weights.cast<double>().log();
    const ArrayXd slope =
        likelihoodGradient(points, targets) - ((logs - priorLogs) / priorSpreads.square());
    for (Index i = 0; i < weights.size(); ++i) {
      if (slope[i] * before[i] != 0)
        strides[i] *= slope[i] * before[i] > 0 ? 1.2 : 0.5;
      const double moved = logs[i] + std::clamp(slope[i] * 2, -strides[i], strides[i]);
      weights[i] = static_cast<float>(std::exp(std::clamp(moved, -12.0, 4.0)));
    }
    before = slope;
  }
}

} // namespace tiletune
