#pragma once

#include "tuner/space/Shard.h"
#include "tuner/space/Walk.h"

#include <unordered_set>

namespace tiletune::inline tuner_space {

/// Sizes are compared by their ratio, and twice the size is about 1 away; other values are the same
/// or not.
double valueDistance(const Value &a, const Value &b);

struct Count {
  double size = 0;
  bool isExact = true;
};

/// The size of `ValidSet(space, effort)`, found without listing where that can be done.
Count countValid(const Space &space, std::uint64_t effort);

/// The valid configurations of a space. Parameters that share no constraint are listed apart, so
/// a product of any size takes little memory; a group too large to list is sampled.
class ValidSet {
public:
  /// `space` must outlive it. `effort` is the most steps spent on counting one group. Throws
  /// InputError if a constraint cannot be evaluated or nothing is valid.
  explicit ValidSet(const Space &space, std::uint64_t effort = 5'000'000);
  /// One part of `whole`, which may be empty. The parts of an indexed set differ in size by one at
  /// most.
  ValidSet(ValidSet whole, Shard part);
  /// Only these, in this order. They are distinct, and there is at least one.
  ValidSet(const Space &space, std::span<const Config> configs);

  const Space &space() const { return *definition; }
  Shard shard() const { return kept; }
  double size() const;
  /// Of all the shards.
  double wholeSize() const;
  bool wholeIsCounted() const;
  /// If not, `size` is an estimate.
  bool isCounted() const;
  bool isIndexed() const;
  bool contains(const Config &config) const;
  /// For a valid configuration.
  bool isInShard(const Config &config) const;
  /// For an indexed set, and an index below its size.
  Config at(std::uint64_t index) const;
  /// A valid configuration; uniformly drawn where the groups are listed. It is of another shard
  /// only if this one's are very rare.
  Config sample(Random &random) const;
  /// Goes through every configuration of every shard, however many there are.
  Walk walk() const;
  /// The valid configuration, of any shard, closest to `wanted`, which may lack names or have
  /// unlisted values.
  Config nearest(const Bindings &wanted) const;

private:
  struct Group {
    std::vector<std::size_t> parameters;
    /// A row of positions for each valid combination; for some of them if it is not `listed`.
    std::vector<std::uint32_t> rows;
    double size = 0;
    double steps = 0; ///< From a survey: what counting it would take.
    bool counted = true;
    bool listed = true;
    std::shared_ptr<Walk> probe;       ///< Draws samples if it is not `listed`.
    std::vector<std::uint32_t> sorted; ///< For a shard: the rows' numbers, by their contents.

    std::size_t rowCount() const { return rows.size() / parameters.size(); }
    void append(const Config &config);
    void assign(std::size_t row, Config &config) const;
    std::span<const std::uint32_t> rowAt(std::size_t row) const {
      return std::span(rows).subspan(row * parameters.size(), parameters.size());
    }
    std::size_t rowOf(const Config &config) const;
  };

  Config sampleWhole(Random &random) const;
  void list(Group &group, std::uint64_t effort) const;
  Group survey(const std::vector<std::size_t> &parameters) const;

  const Space *definition;
  Shard kept;
  std::vector<Group> groups;
  std::unordered_set<Config, ConfigHash> given; ///< Empty if the constraints decide.
};

} // namespace tiletune::inline tuner_space
