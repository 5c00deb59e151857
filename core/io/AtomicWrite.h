#pragma once

#include <filesystem>
#include <map>

namespace tiletune::inline core_io {

/// Writes all of `files` or none. A .sh file becomes executable. Unless `overwrite`, throws
/// InputError if one exists.
void writeFiles(const std::map<std::filesystem::path, std::string> &files, bool overwrite);

} // namespace tiletune::inline core_io
