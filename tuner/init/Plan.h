#pragma once

#include "tuner/init/GroupPlan.h"

namespace tiletune::inline tuner_init {

/// The size that `tune init` proposes for a loop whose extent is not known.
inline constexpr std::int64_t proposedSize = 256;

/// One loop that gets parameters. A parallel one is cut into tiles, and those into vectors; a
/// reducing one only into vectors.
struct TunedLoop {
  std::size_t position = 0;
  std::int64_t extent = 0;
  std::string tile; ///< The parameters' names.
  std::string vector;
};

/// How a linalg op that belongs to no group is tuned. Its other parallel and reducing loops go one
/// step at a time.
struct NestPlan {
  std::size_t index = 0; ///< Among the payload's linalg ops.
  LoopNest nest;
  std::vector<TunedLoop> parallel; ///< The last two that are longer than 1.
  std::vector<TunedLoop> reducing; ///< The last one.
};

std::vector<NestPlan> planNests(const PayloadOutline &outline);

/// What the files of a space are written from.
struct SpacePlan {
  PayloadOutline outline;
  std::vector<NestPlan> nests;
  bool tunesGroupsApart = false;

  bool hasOneKernel() const {
    return outline.groups.size() + nests.size() == 1 && !tunesGroupsApart;
  }
  GroupPlan planOf(const FusionGroup &group, Target target) const {
    return planGroup(group, target, hasOneKernel() ? "" : group.name + "_", outline.names.empty());
  }
  /// Whether the search may write the result past the CPU's caches, which no later kernel would
  /// like.
  bool mayStream(Target target) const;
};

/// The text of a schedule, and of the space file that goes with both schedules.
std::string writeSchedule(const SpacePlan &plan, Target target);
std::string writeSpace(const SpacePlan &plan, const std::string &payloadName,
                       const std::string &stem, const std::string &entry);

} // namespace tiletune::inline tuner_init
