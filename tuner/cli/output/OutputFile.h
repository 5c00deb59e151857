#pragma once

#include "tuner/cli/Options.h"

#include <filesystem>

namespace tiletune {

/// Throws InputError unless a file can be written at `name`, and it is none of the databases.
/// Returns where it would go, which is the target of a link.
std::filesystem::path checkOutputPath(const Options &options, const std::string &name);

/// Writes the file that -o names, whole or not at all.
void writeOutput(const Options &options, const std::string &text);

} // namespace tiletune
