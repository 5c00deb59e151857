#pragma once

#include "core/Json.h"

namespace tiletune {

/// Parses JSON that may have comments and trailing commas. Throws an InputError that starts with
/// `file` for bad syntax, a duplicate key, or more nesting or items than any space needs.
Json parseLenientJson(std::string text, const std::string &file);

/// Throws an InputError for the parser's `message` about the byte at `position`, counted from 1.
[[noreturn]] void failAsBadJson(const std::string &file, std::string_view text,
                                std::size_t position, std::string_view message);

} // namespace tiletune
