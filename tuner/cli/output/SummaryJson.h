#pragma once

#include "core/Json.h"
#include "results/Database.h"
#include "tuner/loop/Summary.h"

namespace tiletune {

/// One entry of "results". Its keys are part of the public interface.
Json toJson(const Summary &summary, Database &database);

} // namespace tiletune
