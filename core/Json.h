#pragma once

#include "core/Value.h"

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace tiletune::inline core {

using Json = nlohmann::ordered_json;

Json toJson(const Value &value);
Json toJson(const Bindings &bindings);
/// Throws InputError for null, objects and integers beyond 64 bits, at any depth.
Value valueFromJson(const Json &json);

/// Serializes `json`; bytes that are not UTF-8 become U+FFFD. A negative `indent` gives one line.
std::string dumpJson(const Json &json, int indent = -1);
std::string dumpBindings(const Bindings &bindings);
Bindings parseBindings(std::string_view text);

} // namespace tiletune::inline core
