#include "core/io/JsonField.h"

#include "core/Error.h"
#include "core/Text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tiletune::inline core_io {

void JsonField::fail(const std::string &message) const {
  throw InputError(place() + ": " + message);
}

void JsonField::require(bool satisfied, const char *kind) const {
  if (!satisfied)
    fail(fmt::format("expected {}, not {}", kind, abbreviate(dumpJson(*json), 60)));
}

bool JsonField::isNumber() const { return json->is_number(); }
bool JsonField::isString() const { return json->is_string(); }
bool JsonField::isList() const { return json->is_array(); }
bool JsonField::isObject() const { return json->is_object(); }

std::string JsonField::string() const {
  require(isString(), "a string");
  std::string text = json->get<std::string>();
  require(text.find('\0') == std::string::npos, "a string without \\u0000");
  return text;
}

double JsonField::number() const {
  require(json->is_number(), "a number");
  return json->get<double>();
}

Value JsonField::value() const {
  try {
    return valueFromJson(*json).normalized();
  } catch (const InputError &error) {
    fail(error.what());
  }
}

std::vector<JsonField> JsonField::items() const {
  require(isList(), "a list in [ ]");
  std::vector<JsonField> result;
  for (const Json &item : *json) {
    JsonField field(item, file);
    field.path = fmt::format("{}[{}]", path, result.size());
    result.push_back(std::move(field));
  }
  return result;
}

JsonField JsonField::member(const std::string &key, const Json &child) const {
  JsonField field(child, file);
  field.name = key;
  field.path = (path.empty() ? "" : path + ".") + abbreviate(key, 60);
  return field;
}

std::vector<JsonField> JsonField::members() const {
  require(isObject(), "an object in { }");
  std::vector<JsonField> result;
  for (const auto &item : json->items())
    result.push_back(member(item.key(), item.value()));
  return result;
}

std::optional<JsonField> JsonField::find(const std::string &key) const {
  require(isObject(), "an object in { }");
  const auto found = json->find(key);
  if (found == json->end() || found->is_null())
    return std::nullopt;
  return member(key, *found);
}

JsonField JsonField::at(const std::string &key) const {
  std::optional<JsonField> field = find(key);
  if (!field)
    fail(fmt::format(R"("{}" is missing)", abbreviate(key, 60)));
  return std::move(*field);
}

void JsonField::allowOnly(const std::vector<std::string> &keys) const {
  for (const JsonField &field : members())
    if (std::ranges::find(keys, field.name) == keys.end())
      fail(fmt::format("unknown key '{}'{}", abbreviate(field.name, 60),
                       suggestion(field.name, keys)));
}

} // namespace tiletune::inline core_io
