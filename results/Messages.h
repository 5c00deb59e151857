#pragma once

#include <string>
#include <string_view>

namespace tiletune::inline results {

/// The first line of `message`, up to 400 bytes of it, with each number replaced by '#'. A leading
/// "file:line:column: " keeps its numbers. Messages with the same gist are counted as one reason.
std::string gistOf(std::string_view message);

/// A trial's note with another remark added, unless it has that already. Either may be empty.
std::string joinNotes(const std::string &note, const std::string &remark);

} // namespace tiletune::inline results
