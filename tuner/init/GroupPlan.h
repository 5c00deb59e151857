#pragma once

#include "core/PayloadOutline.h"
#include "core/Target.h"

namespace tiletune::inline tuner_init {

struct PlannedParameter {
  std::string name;
  std::string values; ///< As JSON, like `usual`.
  std::string usual;
};

/// How one fusion group is lowered on one target, and what is searched.
struct GroupPlan {
  std::string op; ///< As in "cpu.rows".
  std::vector<std::string> attributes;
  std::vector<PlannedParameter> parameters;
  std::vector<std::string> constraints;
};

/// Each parameter's name starts with `prefix`. Unless `hasFixedSizes`, the values suit other sizes
/// too.
GroupPlan planGroup(const FusionGroup &group, Target target, const std::string &prefix,
                    bool hasFixedSizes);

} // namespace tiletune::inline tuner_init
