#include "tuner/search/Covariance.h"

#include <Eigen/Cholesky>

namespace tiletune::inline tuner_search {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::Index;

constexpr float constantTerm = 1;
constexpr float expectedBonus = 0.5;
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
  case FeatureKind::Metric:
  case FeatureKind::Merit:
    return {0.3, 0.3};
  default:
    return {0.05, 0.05};
  }
}

/// 1 where an identity differs from `value`, else 0. Identities are whole numbers.
template <typename Column>
auto mismatches(const Column &column, float value) {
  return (column.array() - value).abs().min(1.0F);
}

/// Distances as the Matern kernel takes them. The cap keeps its tail out of the subnormal floats.
ArrayXf scaled(const ArrayXf &squares) { return (5 * squares.max(1e-12F)).sqrt().min(20.0F); }

ArrayXf matern(const ArrayXf &r) { return (1 + r + (r.square() * (1.0F / 3))) * (-r).exp(); }

/// The lower triangle of the inverse of a matrix, from its Cholesky factor. Each strip of columns
/// needs only the factor's rows from there down, which saves two thirds of the work.
Eigen::MatrixXd lowerInverse(const Eigen::MatrixXd &factor) {
  constexpr Index width = 32;
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(factor.rows(), factor.rows());
  for (Index first = 0; first < factor.rows(); first += width) {
    const Index rest = factor.rows() - first;
    const auto corner = factor.bottomRightCorner(rest, rest);
    auto strip = inverse.block(first, first, rest, std::min(width, rest));
    corner.triangularView<Eigen::Lower>().solveInPlace(strip);
    corner.transpose().triangularView<Eigen::Upper>().solveInPlace(strip);
  }
  return inverse;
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

void Covariance::inherit(const std::vector<const Covariance *> &others) {
  for (const Covariance *other : others) {
    const Index count = other->featureCount();
    const ArrayXd shift = (other->weights.cast<double>().log() - other->priorLogs) / others.size();
    priorLogs.head(count) += shift.head(count);
    priorLogs.segment(featureCount(), count) += shift.segment(count, count);
  }
  weights = priorLogs.exp().cast<float>();
}

Eigen::VectorXf Covariance::priorMean(const Rows &rows) const {
  Eigen::VectorXf sum = Eigen::VectorXf::Zero(rows.rows());
  for (Index i = 0; i < featureCount(); ++i)
    if (kinds[i] == FeatureKind::PowerOfTwo || kinds[i] == FeatureKind::Merit)
      sum += expectedBonus * rows.col(i);
  return sum;
}

Eigen::VectorXf Covariance::combine(const Points &points, const ArrayXf &coefficients,
                                    const Points &rows) const {
  Eigen::VectorXf sums(rows.rows());
  const ArrayXf firstSquares = squaredDistances(points, rows.row(0));
  const float firstOwn =
      ((between(points, rows.row(0)) - (amplitude() * matern(scaled(firstSquares)))) * coefficients)
          .sum();
  const Eigen::VectorXf slopes = points.transpose() * coefficients.matrix();
  ArrayXf squares;
  for (Index row = 0; row < rows.rows(); ++row) {
    squares = firstSquares;
    float own = firstOwn;
    for (Index i = 0; i < featureCount(); ++i) {
      const float from = rows(0, i);
      const float to = rows(row, i);
      if (from == to)
        continue;
      if (kinds[i] == FeatureKind::Identity) {
        const auto change = mismatches(points.col(i), to) - mismatches(points.col(i), from);
        squares += weights[i] * change;
        own -= weights[featureCount() + i] * (change * coefficients).sum();
      } else {
        squares += (weights[i] * (to - from)) * (to + from - (2 * points.col(i).array()));
        own += weights[featureCount() + i] * (to - from) * slopes[i];
      }
    }
    sums[row] = own + (amplitude() * (matern(scaled(squares)) * coefficients).sum());
  }
  return sums;
}

ArrayXf Covariance::squaredDistances(const Rows &rows, const Eigen::RowVectorXf &point) const {
  ArrayXf sum = ArrayXf::Zero(rows.rows());
  for (Index i = 0; i < featureCount(); ++i) {
    if (kinds[i] == FeatureKind::Identity)
      sum += weights[i] * mismatches(rows.col(i), point[i]);
    else
      sum += weights[i] * (rows.col(i).array() - point[i]).square();
  }
  return sum;
}

ArrayXf Covariance::between(const Rows &rows, const Eigen::RowVectorXf &point) const {
  ArrayXf sum = constantTerm + (amplitude() * matern(scaled(squaredDistances(rows, point))));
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

ArrayXd Covariance::likelihoodGradient(const Points &points, const Eigen::VectorXd &targets) const {
  const Index count = points.rows();
  const Index features = featureCount();
  ArrayXd gradient = ArrayXd::Zero(weights.size());
  const Eigen::LLT<Eigen::MatrixXd> factor(among(points));
  if (factor.info() != Eigen::Success)
    return gradient;
  const Eigen::MatrixXd inverse = lowerInverse(factor.matrixLLT());
  const Eigen::VectorXd solved = factor.solve(targets);
  for (Index row = 0; row < count; ++row) {
    const Index below = count - row;
    // The slope by each entry of this column. One off the diagonal stands for its mirror too.
    ArrayXf slope =
        ((solved[row] * solved.tail(below)) - inverse.col(row).tail(below)).cast<float>();
    slope[0] /= 2;
    const ArrayXf r = scaled(squaredDistances(points.bottomRows(below), points.row(row)));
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
  const Eigen::VectorXd residuals = targets - priorMean(points).cast<double>();
  ArrayXd before = ArrayXd::Zero(weights.size());
  for (int step = 0; step < steps; ++step) {
    const ArrayXd logs = weights.cast<double>().log();
    const ArrayXd slope =
        likelihoodGradient(points, residuals) - ((logs - priorLogs) / priorSpreads.square());
    for (Index i = 0; i < weights.size(); ++i) {
      if (slope[i] * before[i] != 0)
        strides[i] *= slope[i] * before[i] > 0 ? 1.2 : 0.5;
      const double moved = logs[i] + std::clamp(slope[i] * 2, -strides[i], strides[i]);
      setLogWeight(i, std::clamp(moved, -12.0, 4.0));
    }
    before = slope;
  }
}

} // namespace tiletune::inline tuner_search
