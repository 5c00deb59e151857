#pragma once

#include <filesystem>
#include <string>

namespace tiletune::inline core_io {

/// Reads a text file as UTF-8 with plain newlines, whether it is in UTF-8, UTF-16 or UTF-32, with a
/// byte order mark or without, gzipped or not. Throws InputError, at once if it is longer than
/// `maxBytes`.
std::string readTextFile(const std::filesystem::path &path, std::size_t maxBytes);

/// The line and the column of `offset`, both counted from 1.
std::pair<int, int> positionIn(std::string_view text, std::size_t offset);
/// "file:line:column".
std::string placeIn(std::string_view file, std::string_view text, std::size_t offset);

} // namespace tiletune::inline core_io
