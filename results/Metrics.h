#pragma once

#include "core/Kernel.h"

namespace tiletune::inline results {

/// The form in which they are stored: a JSON object, or nothing if there are none.
std::string dumpMetrics(const CodeMetrics &metrics);
CodeMetrics parseMetrics(const std::string &text);

} // namespace tiletune::inline results
