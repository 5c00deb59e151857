#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tiletune::inline core {

/// The longest list that a user's file may hold or compute.
inline constexpr std::size_t maxListLength = 100'000;

/// The value of a parameter, a problem size or an expression. Lists are immutable and shared.
class Value {
public:
  using List = std::vector<Value>;

  Value() = default;
  Value(bool value) : data(value) {}
  Value(int value) : data(std::int64_t{value}) {}
  Value(std::int64_t value) : data(value) {}
  Value(double value) : data(value) {}
  Value(const char *value) : Value(std::string(value)) {}
  Value(std::string value) : data(std::make_shared<const std::string>(std::move(value))) {}
  Value(List value) : data(std::make_shared<const List>(std::move(value))) {}

  bool isBool() const { return std::holds_alternative<bool>(data); }
  bool isFloat() const { return std::holds_alternative<double>(data); }
  /// As in Python, a boolean is also an integer.
  bool isInteger() const { return isBool() || std::holds_alternative<std::int64_t>(data); }
  bool isNumber() const { return isInteger() || isFloat(); }
  bool isString() const { return std::holds_alternative<SharedString>(data); }
  bool isList() const { return std::holds_alternative<SharedList>(data); }

  std::int64_t integer() const {
    return isBool() ? std::int64_t{std::get<bool>(data)} : std::get<std::int64_t>(data);
  }
  double number() const {
    return isFloat() ? std::get<double>(data) : static_cast<double>(integer());
  }
  const std::string &string() const { return *std::get<SharedString>(data); }
  const List &list() const { return *std::get<SharedList>(data); }

  /// Python's truth value.
  bool truthy() const;
  /// "an integer", "a list" and so on, for messages.
  std::string_view kindName() const;
  /// The value with every whole float, such as 8.0, turned into an integer.
  Value normalized() const;
  /// The spelling that MLIR reads: strings are bare, also inside lists.
  std::string text() const;
  /// An unambiguous spelling, for keys and messages: strings are quoted.
  std::string literal() const;

  /// Python's equality: 1, 1.0 and true are equal.
  friend bool operator==(const Value &a, const Value &b);

private:
  using SharedString = std::shared_ptr<const std::string>;
  using SharedList = std::shared_ptr<const List>;
  std::variant<std::int64_t, bool, double, SharedString, SharedList> data;
};

struct Binding {
  std::string name;
  Value value;
  friend bool operator==(const Binding &, const Binding &) = default;
};

/// Named values in the order of their declaration: a problem or a configuration.
using Bindings = std::vector<Binding>;

/// The value bound to `name`, or null.
const Value *lookup(const Bindings &bindings, std::string_view name);
/// "a=1 b=f16".
std::string describe(const Bindings &bindings);
/// A text that is equal exactly for bindings that differ at most in order.
std::string canonicalKey(Bindings bindings);

} // namespace tiletune::inline core
