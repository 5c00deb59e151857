#pragma once

#include <filesystem>
#include <string>

namespace tiletune {

/// Reads a text file as UTF-8 with plain newlines, whether it is in UTF-8, UTF-16 or UTF-32, with a
/// byte order mark or without. Throws InputError, at once if it is longer than `maxBytes`.
std::string readTextFile(const std::filesystem::path &path, std::size_t maxBytes);

} // namespace tiletune
