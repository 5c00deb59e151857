#include "tuner/search/FailureModel.h"

#include <algorithm>
#include <numeric>

namespace tiletune::inline tuner_search {
namespace {

constexpr int treeCount = 24;
constexpr int splitsTried = 12;
constexpr int deepest = 24;

} // namespace

class FailureModel::Grower {
public:
  using Rows = std::span<Eigen::Index>;

  const Points &points;
  const std::vector<FeatureKind> &kinds;
  const std::vector<bool> &passed;
  Random &random;
  std::vector<Node> &nodes;

  /// Returns the position of the subtree's root.
  std::size_t grow(Rows rows, int depth) {
    const auto passes = std::ranges::count_if(rows, [&](Eigen::Index row) { return passed[row]; });
    Node node{.value = static_cast<float>(passes) / static_cast<float>(rows.size())};
    if (passes > 0 && passes < std::ssize(rows) && depth < deepest)
      node = bestSplit(rows, static_cast<double>(passes)).value_or(node);
    if (node.feature >= 0) {
      const auto rest = std::ranges::partition(
          rows, [&](Eigen::Index row) { return node.goesLeft(points(row, node.feature)); });
      node.left = grow(rows.first(rows.size() - rest.size()), depth + 1);
      node.right = grow(rows.last(rest.size()), depth + 1);
    }
    nodes.push_back(node);
    return nodes.size() - 1;
  }

private:
  Node randomSplit(Rows rows) {
    const auto feature = static_cast<Eigen::Index>(randomBelow(random, kinds.size()));
    const auto draw = [&] { return points(rows[randomBelow(random, rows.size())], feature); };
    const float first = draw();
    if (kinds[feature] == FeatureKind::Identity)
      return {feature, true, first};
    const float second = draw();
    return {feature, false, first + ((second - first) * static_cast<float>(randomShare(random)))};
  }

  /// By Gini's impurity.
  std::optional<Node> bestSplit(Rows rows, double passes) {
    std::optional<Node> best;
    double purest = 0;
    for (int tried = 0; tried < (best ? splitsTried : 4 * splitsTried); ++tried) {
      const Node split = randomSplit(rows);
      double left = 0;
      double leftPasses = 0;
      for (const Eigen::Index row : rows) {
        const bool goesLeft = split.goesLeft(points(row, split.feature));
        left += goesLeft ? 1 : 0;
        leftPasses += goesLeft && passed[row] ? 1 : 0;
      }
      const double right = static_cast<double>(rows.size()) - left;
      if (left == 0 || right == 0)
        continue;
      const double rightPasses = passes - leftPasses;
      const double purity = (leftPasses * leftPasses / left) + (rightPasses * rightPasses / right);
      if (purity > purest) {
        purest = purity;
        best = split;
      }
    }
    return best;
  }
};

FailureModel::FailureModel(const Points &points, const std::vector<FeatureKind> &kinds,
                           const std::vector<bool> &passed, Random &random) {
  if (kinds.empty() || std::ranges::find(passed, false) == passed.end())
    return;
  std::vector<Eigen::Index> rows(passed.size());
  std::iota(rows.begin(), rows.end(), 0);
  Grower grower{points, kinds, passed, random, nodes};
  for (int tree = 0; tree < treeCount; ++tree)
    roots.push_back(grower.grow(rows, 0));
}

float FailureModel::chanceOfPassing(const Eigen::RowVectorXf &point) const {
  // One vote in favour, so that nothing is ruled out for good.
  float votes = 1;
  for (const std::size_t root : roots) {
    const Node *node = &nodes[root];
    while (node->feature >= 0)
      node = &nodes[node->goesLeft(point[node->feature]) ? node->left : node->right];
    votes += node->value;
  }
  return votes / static_cast<float>(roots.size() + 1);
}

} // namespace tiletune::inline tuner_search
