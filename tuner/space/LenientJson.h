#pragma once

#include "core/Json.h"

namespace tiletune {

/// Parses JSON that may have comments and trailing commas. Throws an InputError that starts with
/// `file` for bad syntax, a duplicate key, or more nesting or items than any space needs.
Json parseLenientJson(std::string text, const std::string &file);

} // namespace tiletune
