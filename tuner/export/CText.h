#pragma once

// Users' text inside C.

#include <map>
#include <string>

namespace tiletune::inline tuner_export {

/// An identifier like `text` that is no keyword of C or C++, and no common macro.
std::string cIdentifier(const std::string &text);
/// Whether the C library or the compiler has a header `name`.h.
bool isSystemHeader(const std::string &name);
/// A string literal, with its quotes.
std::string cString(const std::string &text);
/// One line that cannot end a block comment.
std::string cComment(const std::string &text);
/// Replaces each @KEY@ in one pass, so that nothing in a value is replaced in turn.
std::string fillIn(std::string_view text, const std::map<std::string, std::string> &values);

} // namespace tiletune::inline tuner_export
