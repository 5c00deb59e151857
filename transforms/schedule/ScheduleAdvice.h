#pragma once

// Help for schedules that were written for an earlier MLIR.

#include "core/Protocol.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace tiletune::inline transforms_schedule {

/// Warns of each attribute that its transform op does not know, and so passes over in silence.
void warnOfIgnoredAttributes(mlir::Operation *schedule);

/// Adds today's spelling to an error on a line that has an earlier one.
void adviseOnRenames(Diagnostic &error, const std::vector<Source> &sources);

} // namespace tiletune::inline transforms_schedule
