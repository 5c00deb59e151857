#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace tiletune::inline results {

/// What became of one database's trials.
struct MergeCounts {
  std::size_t added = 0;
  std::size_t updated = 0; ///< The configuration had a trial, which gained samples or gave way.
  std::size_t known = 0;
};

struct MergeResult {
  std::vector<MergeCounts> sources;
  std::vector<std::string> warnings;
  std::set<std::string> awaitingFinals; ///< Spaces whose best trials were timed apart.
};

/// Adds all of `sources` to `target`, or nothing. Doing so again changes nothing. Throws InputError
/// if a source is missing, damaged or not ours.
MergeResult mergeDatabases(const std::filesystem::path &target,
                           const std::vector<std::filesystem::path> &sources);

} // namespace tiletune::inline results
