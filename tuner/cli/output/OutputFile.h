#pragma once

#include <filesystem>
#include <vector>

namespace tiletune::inline tuner_cli {

/// Throws InputError unless a file can be written at `name`, and it is none of the `databases`.
/// Returns where it would go, which is the target of a link.
std::filesystem::path checkOutputPath(const std::string &name,
                                      const std::vector<std::string> &databases);

/// Writes the file whole or not at all, after the same checks.
void writeOutput(const std::string &name, const std::string &text, const std::string &database);

/// Makes it with its parents, if it is missing. Throws InputError.
void makeFolder(const std::string &name);

} // namespace tiletune::inline tuner_cli
