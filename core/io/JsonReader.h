#pragma once

// JSON as people and their tools write it: it may have comments and trailing commas. These throw an
// InputError that starts with `file` for bad syntax, or for more nesting or items than any file
// needs.

#include "core/Json.h"

#include <functional>

namespace tiletune::inline core_io {

/// Also refuses a duplicate key, and an integer beyond 64 bits.
Json parseSpaceJson(const std::string &text, const std::string &file);

/// Receives one entry of a results file, and its place, as in `results[3]`.
using EntryVisitor = std::function<void(const Json &entry, const std::string &path)>;

/// Parses a file of results, in which NaN and Infinity read as null. Its top-level "cache",
/// "results" and "Results" may be of any length, and come back empty; `visit` gets the entries of
/// the one named `visited`. `wasLeftOpen` says whether the text ends inside "cache", as Kernel
/// Tuner leaves it.
Json parseResultsJson(const std::string &text, const std::string &file, bool &wasLeftOpen,
                      std::string_view visited = {}, const EntryVisitor &visit = {});

} // namespace tiletune::inline core_io
