#pragma once

#include <filesystem>

namespace tiletune {

/// Creates a database of made-up trials, with their samples, spread evenly over `studies` current
/// studies of up to ten spaces, named space0 and so on. Each configuration has nine parameters. Of
/// ten trials, one is a failure and one a duplicate. Each study has five finalists, and its winner
/// has been checked 20 times.
void writeSyntheticDatabase(const std::filesystem::path &file, int trials, int studies);

} // namespace tiletune
