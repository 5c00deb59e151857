#include "tuner/init/Plan.h"

#include "core/TargetTable.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_init {

std::vector<NestPlan> planNests(const PayloadOutline &outline) {
  std::vector<NestPlan> plans;
  for (std::size_t i = 0; i < outline.nests.size(); ++i) {
    const LoopNest &nest = outline.nests[i];
    // A fill that starts a reduction is too little work to be worth parameters.
    const bool minor =
        nest.name == "fill" && std::ranges::any_of(outline.nests, [](const LoopNest &other) {
          return other.name != "fill";
        });
    if (nest.isTopLevel && !minor && std::ranges::count(nest.extents, 1) < std::ssize(nest.extents))
      plans.push_back({i, nest});
  }
  for (NestPlan &plan : plans) {
    const std::string prefix = plans.size() == 1 && outline.groups.empty()
                                   ? ""
                                   : fmt::format("{}{}_", plan.nest.name, plan.index);
    for (std::size_t loop = plan.nest.extents.size(); loop-- > 0;) {
      const std::int64_t extent = plan.nest.extents[loop];
      std::vector<TunedLoop> &group = plan.nest.reduces[loop] ? plan.reducing : plan.parallel;
      if (extent != 1 && group.size() < (plan.nest.reduces[loop] ? 1 : 2))
        group.insert(group.begin(), {loop, extent == 0 ? proposedSize : extent,
                                     fmt::format("{}tile_{}", prefix, loop),
                                     fmt::format("{}vector_{}", prefix, loop)});
    }
  }
  return plans;
}

bool SpacePlan::mayStream(Target target) const {
  return !infoOf(target).isGpu && hasOneKernel() && nests.empty() &&
         outline.groups[0].rule == FusionRule::Rows && !outline.groups[0].canSplit;
}

} // namespace tiletune::inline tuner_init
