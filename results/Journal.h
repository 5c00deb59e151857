#pragma once

#include <cstdint>
#include <filesystem>

namespace tiletune::inline results {

enum class Journal : std::uint8_t {
  Wal,      ///< Readers never wait. It needs memory that all users of the file share.
  Rollback, ///< Slower, and safe wherever locks work.
};

/// $TUNE_JOURNAL's choice; else Rollback on a filesystem that other machines may mount. Throws
/// InputError for a value that it does not know.
Journal journalFor(const std::filesystem::path &file);

} // namespace tiletune::inline results
