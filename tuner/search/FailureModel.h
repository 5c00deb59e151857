#pragma once

#include "tuner/search/Features.h"
#include "tuner/space/Random.h"

namespace tiletune::inline tuner_search {

/// Tells how likely a candidate is to give a time. Failures have sharp edges, such as a limit on
/// shared memory, so this is a forest of extremely randomized trees.
class FailureModel {
public:
  /// One that expects no failures.
  FailureModel() = default;
  FailureModel(const Points &points, const std::vector<FeatureKind> &kinds,
               const std::vector<bool> &passed, Random &random);

  float chanceOfPassing(const Eigen::RowVectorXf &point) const;

private:
  struct Node {
    Eigen::Index feature = -1; ///< Negative for a leaf.
    bool byIdentity = false;
    float value = 0; ///< What the feature is compared with; in a leaf, the share that passed.
    std::size_t left = 0;
    std::size_t right = 0;

    bool goesLeft(float given) const { return byIdentity ? given == value : given <= value; }
  };
  class Grower;

  std::vector<Node> nodes;
  std::vector<std::size_t> roots;
};

} // namespace tiletune::inline tuner_search
