#pragma once

// Each reads the value of one option, and throws InputError if it is malformed.

#include <string>
#include <vector>

namespace tiletune::inline tuner_cli {

/// The GPUs of --devices; empty for "all".
std::vector<int> parseDevices(const std::string &text);

/// A fraction. "5%" and "5" are percentages, and a number below 1 is a fraction already.
double parseThreshold(std::string_view text);

} // namespace tiletune::inline tuner_cli
