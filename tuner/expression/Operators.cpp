#include "tuner/expression/Operators.h"

#include "core/Error.h"
#include "tuner/expression/Expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tiletune::inline tuner_expression {
namespace {

[[noreturn]] void overflow() { throw InputError("the result does not fit in 64 bits"); }
[[noreturn]] void divisionByZero() { throw DivisionByZero(); }

[[noreturn]] void mismatch(const char *verb, const Value &a, const Value &b) {
  throw InputError(fmt::format("cannot {} {} with {}", verb, a.kindName(), b.kindName()));
}

std::int64_t multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    overflow();
  return product;
}

std::int64_t power(std::int64_t base, std::int64_t exponent) {
  if (base >= -1 && base <= 1 && exponent > 0)
    return exponent % 2 == 0 ? base * base : base;
  std::int64_t result = 1;
  for (; exponent > 0; --exponent)
    result = multiply(result, base);
  return result;
}

/// The quotient rounds down, so the remainder has the divisor's sign.
std::int64_t divide(std::int64_t a, std::int64_t b, bool wantRemainder) {
  if (b == 0)
    divisionByZero();
  if (b == -1)
    return wantRemainder ? 0 : multiply(a, -1);
  const bool adjust = a % b != 0 && (a < 0) != (b < 0);
  return wantRemainder ? (a % b) + (adjust ? b : 0) : (a / b) - (adjust ? 1 : 0);
}

double divide(double a, double b, bool wantRemainder) {
  if (b == 0)
    divisionByZero();
  const double remainder = std::fmod(a, b);
  const bool adjust = remainder != 0 && (remainder < 0) != (b < 0);
  return wantRemainder ? remainder + (adjust ? b : 0)
                       : std::round((a - remainder) / b) - (adjust ? 1 : 0);
}

std::int64_t shift(std::int64_t a, std::int64_t count, bool left) {
  if (count < 0)
    throw InputError("a shift count is negative");
  if (!left || a == 0)
    return a >> std::min<std::int64_t>(count, 63);
  return multiply(a, power(2, count));
}

std::int64_t calculateIntegers(Operator op, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  switch (op) {
  case Operator::Add:
  case Operator::Subtract:
    if (op == Operator::Add ? __builtin_add_overflow(a, b, &result)
                            : __builtin_sub_overflow(a, b, &result))
      overflow();
    return result;
  case Operator::Multiply:
    return multiply(a, b);
  case Operator::FloorDivide:
  case Operator::Modulo:
    return divide(a, b, op == Operator::Modulo);
  case Operator::Power:
    return power(a, b);
  case Operator::ShiftLeft:
  case Operator::ShiftRight:
    return shift(a, b, op == Operator::ShiftLeft);
  case Operator::BitAnd:
    return a & b;
  case Operator::BitOr:
    return a | b;
  default:
    return a ^ b;
  }
}

double calculateFloats(Operator op, double a, double b) {
  switch (op) {
  case Operator::Add:
    return a + b;
  case Operator::Subtract:
    return a - b;
  case Operator::Multiply:
    return a * b;
  case Operator::Divide:
    if (b == 0)
      divisionByZero();
    return a / b;
  case Operator::FloorDivide:
  case Operator::Modulo:
    return divide(a, b, op == Operator::Modulo);
  case Operator::Power:
    if (a == 0 && b < 0)
      divisionByZero();
    return std::pow(a, b);
  default:
    throw InputError("bit operators take integers; divide with // to get one");
  }
}

template <typename Sequence>
Value concatenate(Sequence a, const Sequence &b) {
  requireLength(static_cast<double>(a.size() + b.size()));
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

template <typename Sequence>
Value repeat(const Sequence &items, std::int64_t times) {
  requireLength(static_cast<double>(items.size()) * static_cast<double>(times));
  Sequence result;
  for (; times > 0 && !items.empty(); --times)
    result.insert(result.end(), items.begin(), items.end());
  return result;
}

Value calculateSequences(Operator op, const Value &a, const Value &b) {
  if (op == Operator::Add && a.isList() && b.isList())
    return concatenate(a.list(), b.list());
  if (op == Operator::Add && a.isString() && b.isString())
    return concatenate(a.string(), b.string());
  if (op == Operator::Multiply && a.isInteger())
    return calculateSequences(op, b, a);
  if (op == Operator::Multiply && b.isInteger())
    return a.isList() ? repeat(a.list(), b.integer()) : repeat(a.string(), b.integer());
  mismatch("combine", a, b);
}

bool isLess(const Value &a, const Value &b) {
  if (a.isInteger() && b.isInteger())
    return a.integer() < b.integer();
  if (a.isNumber() && b.isNumber())
    return a.number() < b.number();
  if (a.isString() && b.isString())
    return a.string() < b.string();
  if (!a.isList() || !b.isList())
    mismatch("compare", a, b);
  const auto [left, right] = std::ranges::mismatch(a.list(), b.list());
  return right != b.list().end() && (left == a.list().end() || isLess(*left, *right));
}

bool contains(const Value &whole, const Value &part) {
  if (whole.isString() && part.isString())
    return whole.string().find(part.string()) != std::string::npos;
  const Value::List &items = requireList(whole);
  return std::ranges::find(items, part) != items.end();
}

} // namespace

Value calculate(Operator op, const Value &a, const Value &b) {
  if (a.isInteger() && b.isInteger() && op != Operator::Divide &&
      (op != Operator::Power || b.integer() >= 0)) {
    const std::int64_t result = calculateIntegers(op, a.integer(), b.integer());
    return op >= Operator::BitAnd && a.isBool() && b.isBool() ? Value(result != 0) : Value(result);
  }
  if (!a.isNumber() || !b.isNumber())
    return calculateSequences(op, a, b);
  const double result = calculateFloats(op, a.number(), b.number());
  if (!std::isfinite(result))
    throw InputError("the result is not a finite real number");
  return result;
}

bool compare(Operator op, const Value &a, const Value &b) {
  switch (op) {
  case Operator::Equal:
    return a == b;
  case Operator::NotEqual:
    return a != b;
  case Operator::Less:
    return isLess(a, b);
  case Operator::LessEqual:
    return !isLess(b, a);
  case Operator::Greater:
    return isLess(b, a);
  case Operator::GreaterEqual:
    return !isLess(a, b);
  default:
    return contains(b, a) == (op == Operator::In);
  }
}

Value itemAt(const Value &list, const Value &index) {
  const Value::List &items = requireList(list);
  const std::int64_t position = requireInteger(index);
  if (position < -std::ssize(items) || position >= std::ssize(items))
    throw InputError(fmt::format("index {} is outside a list of {}", position, items.size()));
  return items[position < 0 ? position + std::ssize(items) : position];
}

const Value::List &requireList(const Value &value) {
  if (!value.isList())
    throw InputError(fmt::format("expected a list, not {}", value.kindName()));
  return value.list();
}

std::int64_t requireInteger(const Value &value) {
  const Value whole = value.isFloat() ? value.normalized() : value;
  if (!whole.isInteger())
    throw InputError(fmt::format("expected an integer, not {}", value.kindName()));
  return whole.integer();
}

void requireLength(double length) {
  if (length > maxListLength)
    throw InputError(
        fmt::format("a list of {:.0f} items is over the limit of {}; take fewer values", length,
                    maxListLength));
}

} // namespace tiletune::inline tuner_expression
