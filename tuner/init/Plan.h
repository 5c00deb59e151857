#pragma once

#include "core/PayloadOutline.h"
#include "core/Target.h"

namespace tiletune::inline tuner_init {

/// The size that `tune init` proposes for a dynamic one.
inline constexpr std::int64_t proposedSize = 256;

/// One loop that gets parameters. A parallel one is cut into tiles, and those into vectors; a
/// reducing one only into vectors.
struct TunedLoop {
  std::size_t position = 0;
  std::int64_t extent = 0;
  std::string tile; ///< The parameters' names.
  std::string vector;
};

/// How one linalg op is tuned. Its other parallel and reducing loops go one step at a time.
struct NestPlan {
  std::size_t index = 0; ///< Among the payload's linalg ops.
  LoopNest nest;
  std::vector<TunedLoop> parallel; ///< The last two that are longer than 1.
  std::vector<TunedLoop> reducing; ///< The last one.
};

std::vector<NestPlan> planNests(const PayloadOutline &outline);

/// The text of a schedule, and of the space file that goes with both schedules.
std::string writeSchedule(const PayloadOutline &outline, Target target);
std::string writeSpace(const PayloadOutline &outline, const std::string &payloadName,
                       const std::string &stem, const std::string &entry);

} // namespace tiletune::inline tuner_init
