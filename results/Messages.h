#pragma once

#include <string>
#include <string_view>

namespace tiletune::inline results {

/// The first line of `message`, up to 400 bytes of it, with each number replaced by '#'. A leading
/// "file:line:column: " keeps its numbers. Messages with the same gist are counted as one reason.
std::string gistOf(std::string_view message);

} // namespace tiletune::inline results
