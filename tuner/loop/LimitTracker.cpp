#include "tuner/loop/LimitTracker.h"

#include "tuner/loop/StoppingRule.h"

namespace tiletune::inline tuner_loop {

void LimitTracker::prepare(const Work &work) {
  if (work.footprint == 0)
    return;
  const MeasureLimits request{work.footprint, work.minimum.type};
  const std::optional<DeviceLimits> known = store.findLimits(request);
  current = {work.minimum, known ? *known : evaluator.measureLimits(request)};
  store.setRoofline(current);
  reviewsLeft = 2;
}

void LimitTracker::review(Micros time) {
  if (reviewsLeft == 0 || current.leastTime() < shareThatIsEnough * time)
    return;
  --reviewsLeft;
  current.limits.raiseTo(evaluator.measureLimits({current.limits.footprint, current.limits.type}));
  store.setRoofline(current);
}

} // namespace tiletune::inline tuner_loop
