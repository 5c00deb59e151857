#include "tuner/search/Posterior.h"

#include <numbers>

namespace tiletune::inline tuner_search {

using Eigen::Index;

/// A model that is fitted to the points that it has chosen is too sure of itself.
constexpr float doubt = 1.3F;

Posterior::Posterior(const Covariance &covariance, Index features)
    : covariance(&covariance), points(0, features), candidates(0, features) {}

void Posterior::makeRoom(Index morePoints, Index moreCandidates) {
  if (pointCount + morePoints > points.rows()) {
    const Index room = pointCount + morePoints + 32;
    points.conservativeResize(room, Eigen::NoChange);
    factor.conservativeResize(room, room);
    surprises.conservativeResize(room);
  }
  if (candidateCount + moreCandidates > candidates.rows()) {
    const Index room = candidateCount + moreCandidates + 1024;
    candidates.conservativeResize(room, Eigen::NoChange);
    means.conservativeResize(room);
    variances.conservativeResize(room);
  }
  whitened.conservativeResize(candidates.rows(), points.rows());
}

void Posterior::addPoint(const Eigen::RowVectorXf &point) {
  makeRoom(1, 0);
  const Index n = pointCount++;
  Eigen::VectorXd row = covariance->between(points.topRows(n), point).cast<double>();
  factor.topLeftCorner(n, n).triangularView<Eigen::Lower>().solveInPlace(row);
  const double unexplained = std::max(0.0, covariance->variances(point)[0] - row.squaredNorm());
  factor.row(n).head(n) = row;
  factor(n, n) = std::sqrt(unexplained + covariance->noise());
  points.row(n) = point;
  surprises[n] = 0;

  Eigen::VectorXf column = covariance->between(candidates.topRows(candidateCount), point);
  column.noalias() -=
      whitened.topLeftCorner(candidateCount, n) * Eigen::VectorXf(row.cast<float>());
  column /= static_cast<float>(factor(n, n));
  whitened.col(n).head(candidateCount) = column;
  variances.head(candidateCount) -= column.cwiseAbs2();
}

void Posterior::keepPoints(Index count) {
  variances.head(candidateCount) +=
      whitened.block(0, count, candidateCount, pointCount - count).rowwise().squaredNorm();
  pointCount = count;
}

void Posterior::addCandidates(const Points &added) {
  makeRoom(0, added.rows());
  const Eigen::MatrixXf upper =
      factor.topLeftCorner(pointCount, pointCount).transpose().cast<float>();
  // In slices that stay in the cache.
  for (Index done = 0; done < added.rows();) {
    const Index count = std::min<Index>(256, added.rows() - done);
    const Points slice = added.middleRows(done, count);
    Eigen::MatrixXf block(count, pointCount);
    for (Index i = 0; i < pointCount; ++i)
      block.col(i) = covariance->between(slice, points.row(i));
    upper.triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(block);
    candidates.middleRows(candidateCount, count) = slice;
    whitened.block(candidateCount, 0, count, pointCount) = block;
    means.segment(candidateCount, count) =
        covariance->priorMean(slice) + (block * surprises.head(pointCount));
    variances.segment(candidateCount, count) =
        covariance->variances(slice).matrix() - block.rowwise().squaredNorm();
    candidateCount += count;
    done += count;
  }
}

void Posterior::setTargets(std::span<const std::optional<double>> targets) {
  const Eigen::VectorXf priorMean = covariance->priorMean(points.topRows(pointCount));
  Eigen::VectorXd solved(pointCount);
  for (Index i = 0; i < pointCount; ++i) {
    const double expected = priorMean[i] + factor.row(i).head(i).dot(solved.head(i));
    solved[i] = (targets[i].value_or(expected) - expected) / factor(i, i);
  }
  surprises.head(pointCount) = solved.cast<float>();
  means.head(candidateCount) = covariance->priorMean(candidates.topRows(candidateCount));
  means.head(candidateCount).noalias() +=
      whitened.topLeftCorner(candidateCount, pointCount) * surprises.head(pointCount);
}

float Posterior::expectedImprovement(Index index, float best) const {
  const float spread = doubt * std::sqrt(std::max(variances[index], 1e-8F));
  const float lead = (means[index] - best) / spread;
  // Far below the best, the formula is lost in rounding. This keeps such candidates in order.
  if (lead < -5)
    return spread * 1e-7F / (lead * lead);
  const float scaled = lead / std::numbers::sqrt2_v<float>;
  const float density =
      std::exp(-scaled * scaled) * std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  return spread * (density + (lead * std::erfc(-scaled) / 2));
}

} // namespace tiletune::inline tuner_search
