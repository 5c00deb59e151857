#include "tuner/expression/Functions.h"

#include "core/Error.h"
#include "core/Signature.h"
#include "tuner/expression/Expression.h"
#include "tuner/expression/Operators.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tiletune::inline tuner_expression {
namespace {

using List = Value::List;

Value negate(const Value &value) { return calculate(Operator::Subtract, 0, value); }

Value ceilDivide(const List &arguments) {
  return negate(calculate(Operator::FloorDivide, negate(arguments[0]), arguments[1]));
}

Value range(const List &arguments) {
  const std::int64_t start = arguments.size() > 1 ? requireInteger(arguments[0]) : 0;
  const std::int64_t stop = requireInteger(arguments[arguments.size() > 1 ? 1 : 0]);
  const std::int64_t step = arguments.size() > 2 ? requireInteger(arguments[2]) : 1;
  if (step == 0)
    throw InputError("the step of range is zero");
  const std::int64_t count =
      ceilDivide({calculate(Operator::Subtract, stop, start), step}).integer();
  requireLength(static_cast<double>(count));
  List items;
  for (std::int64_t i = 0; i < count; ++i)
    items.emplace_back(start + (i * step));
  return items;
}

Value divisors(const List &arguments) {
  const std::int64_t number = requireInteger(arguments[0]);
  if (number < 1 || number > std::int64_t{1} << 40)
    throw InputError("divisors takes a number from 1 to 2**40, not " + std::to_string(number));
  List small;
  List large;
  for (std::int64_t i = 1; i * i <= number; ++i) {
    if (number % i != 0)
      continue;
    small.emplace_back(i);
    if (i * i != number)
      large.emplace_back(number / i);
  }
  small.insert(small.end(), large.rbegin(), large.rend());
  return small;
}

template <Operator Better>
Value extreme(const List &arguments) {
  const List &items = arguments.size() == 1 ? requireList(arguments[0]) : arguments;
  if (items.empty())
    throw InputError("an empty list has no min or max");
  return *std::ranges::min_element(
      items, [](const Value &a, const Value &b) { return compare(Better, a, b); });
}

Value absolute(const List &arguments) {
  return calculate(compare(Operator::Less, arguments[0], 0) ? Operator::Subtract : Operator::Add, 0,
                   arguments[0]);
}

Value sum(const List &arguments) {
  Value total = 0;
  for (const Value &item : requireList(arguments[0]))
    total = calculate(Operator::Add, total, item);
  return total;
}

Value truncate(const List &arguments) {
  return requireInteger(arguments[0].isFloat() ? std::trunc(arguments[0].number()) : arguments[0]);
}

Value bitwidth(const List &arguments) {
  const std::optional<ElementType> type =
      arguments[0].isString() ? parseElementType(arguments[0].string()) : std::nullopt;
  if (!type)
    throw InputError("bitwidth takes one of 'i1', 'i8', 'i16', 'i32', 'i64', 'f16', 'bf16', 'f32', "
                     "'f64', 'f8E4M3FN' and 'f8E5M2', not " +
                     arguments[0].literal());
  return *type == ElementType::I1 ? 1 : static_cast<int>(8 * sizeOf(*type));
}

Value all(const List &arguments) {
  return std::ranges::all_of(requireList(arguments[0]), &Value::truthy);
}
Value any(const List &arguments) {
  return std::ranges::any_of(requireList(arguments[0]), &Value::truthy);
}
Value length(const List &arguments) { return std::int64_t{std::ssize(requireList(arguments[0]))}; }
Value copy(const List &arguments) { return requireList(arguments[0]); }

constexpr auto functions = std::to_array<Function>({
    {"abs", 1, 1, absolute},
    {"all", 1, 1, all},
    {"any", 1, 1, any},
    {"bitwidth", 1, 1, bitwidth},
    {"ceildiv", 2, 2, ceilDivide},
    {"divisors", 1, 1, divisors},
    {"int", 1, 1, truncate},
    {"len", 1, 1, length},
    {"list", 1, 1, copy},
    {"max", 1, maxListLength, extreme<Operator::Greater>},
    {"min", 1, maxListLength, extreme<Operator::Less>},
    {"range", 1, 3, range},
    {"sum", 1, 1, sum},
});

} // namespace

std::span<const Function> expressionFunctions() { return functions; }

} // namespace tiletune::inline tuner_expression
