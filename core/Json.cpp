#include "core/Json.h"

#include "core/Error.h"

#include <nlohmann/json.hpp>

#include <limits>

namespace tiletune::inline core {

Json toJson(const Value &value) {
  if (value.isBool())
    return value.truthy();
  if (value.isInteger())
    return value.integer();
  if (value.isFloat())
    return value.number();
  if (value.isString())
    return value.string();
  Json items = Json::array();
  for (const Value &item : value.list())
    items.push_back(toJson(item));
  return items;
}

Json toJson(const Bindings &bindings) {
  Json object = Json::object();
  for (const auto &[name, value] : bindings)
    object[name] = toJson(value);
  return object;
}

Value valueFromJson(const Json &json) {
  if (json.is_boolean())
    return json.get<bool>();
  if (json.is_number_unsigned() &&
      json.get<std::uint64_t>() > std::uint64_t{std::numeric_limits<std::int64_t>::max()})
    throw InputError(json.dump() + " does not fit in a signed 64-bit integer");
  if (json.is_number_integer())
    return json.get<std::int64_t>();
  if (json.is_number_float())
    return json.get<double>();
  if (json.is_string())
    return json.get<std::string>();
  if (!json.is_array())
    throw InputError(std::string("expected a number, a boolean, a string or a list, not ") +
                     (json.is_null() ? "null" : "an object"));
  Value::List items;
  for (const Json &item : json)
    items.push_back(valueFromJson(item));
  return items;
}

std::string dumpJson(const Json &json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string dumpBindings(const Bindings &bindings) { return dumpJson(toJson(bindings)); }

Bindings parseBindings(std::string_view text) {
  const Json object = Json::parse(text);
  Bindings bindings;
  for (const auto &item : object.items())
    bindings.push_back({item.key(), valueFromJson(item.value())});
  return bindings;
}

} // namespace tiletune::inline core
