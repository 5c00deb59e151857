#pragma once

#include "core/Json.h"
#include "results/Records.h"

namespace tiletune::inline results {

/// A trial as every command prints it. Its keys are part of the public interface.
Json toJson(const TrialReport &report);
/// Sets "share_of_limit" and "limit", which are null where they are not known.
void addShareOfLimit(Json &json, const Trial &trial, const Study &study);

} // namespace tiletune::inline results
