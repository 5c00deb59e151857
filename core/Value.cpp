#include "core/Value.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace tiletune::inline core {
namespace {

std::string spellList(const Value::List &list, std::string (Value::*spell)() const) {
  std::string result = "[";
  for (const Value &item : list) {
    if (&item != list.data())
      result += ", ";
    result += (item.*spell)();
  }
  return result + "]";
}

/// MLIR's float literals need a decimal point, even before an exponent.
std::string spellFloat(double number) {
  std::string result = fmt::format("{}", number);
  if (std::isfinite(number) && result.find('.') == std::string::npos)
    result.insert(std::min(result.find('e'), result.size()), ".0");
  return result;
}

} // namespace

bool Value::truthy() const {
  if (isString())
    return !string().empty();
  return isList() ? !list().empty() : number() != 0;
}

std::string_view Value::kindName() const {
  if (isBool())
    return "a boolean";
  if (isNumber())
    return isFloat() ? "a float" : "an integer";
  return isString() ? "a string" : "a list";
}

Value Value::normalized() const {
  if (isFloat() && std::trunc(number()) == number() && std::abs(number()) < 0x1p63)
    return static_cast<std::int64_t>(number());
  if (!isList())
    return *this;
  List items;
  items.reserve(list().size());
  for (const Value &item : list())
    items.push_back(item.normalized());
  return items;
}

std::string Value::text() const {
  if (isBool())
    return truthy() ? "true" : "false";
  if (isNumber())
    return isFloat() ? spellFloat(number()) : std::to_string(integer());
  return isString() ? string() : spellList(list(), &Value::text);
}

std::string Value::literal() const {
  if (!isString())
    return isList() ? spellList(list(), &Value::literal) : text();
  std::ostringstream out;
  out << std::quoted(string());
  return out.str();
}

bool operator==(const Value &a, const Value &b) {
  if (a.isInteger() && b.isInteger())
    return a.integer() == b.integer();
  if (a.isNumber() && b.isNumber())
    return a.number() == b.number();
  if (a.isString() && b.isString())
    return a.string() == b.string();
  return a.isList() && b.isList() && a.list() == b.list();
}

const Value *lookup(const Bindings &bindings, std::string_view name) {
  auto found = std::ranges::find(bindings, name, &Binding::name);
  return found == bindings.end() ? nullptr : &found->value;
}

std::string describe(const Bindings &bindings) {
  std::string result;
  for (const auto &[name, value] : bindings)
    result += fmt::format("{}{}={}", result.empty() ? "" : " ", name, value.text());
  return result;
}

std::string canonicalKey(Bindings bindings) {
  std::ranges::sort(bindings, {}, &Binding::name);
  std::string result;
  for (const auto &[name, value] : bindings)
    result += fmt::format("{}={};", name, value.literal());
  return result;
}

} // namespace tiletune::inline core
