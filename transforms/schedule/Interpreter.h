#pragma once

#include "core/Outcome.h"
#include "transforms/payload/Payload.h"

namespace tiletune::inline transforms_schedule {

/// Applies the payload's schedule to it. Returns Ok, Rejected where a transform declined these
/// values, or CompileError where the schedule itself is broken. The reason is emitted as an error.
Status applySchedule(Payload &payload);

} // namespace tiletune::inline transforms_schedule
