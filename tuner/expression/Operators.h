#pragma once

// Python's operators. Each throws InputError where Python would raise.

#include "core/Value.h"

namespace tiletune::inline tuner_expression {

enum class Operator : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  In,
  NotIn,
};

/// For the operators up to BitXor.
Value calculate(Operator op, const Value &a, const Value &b);
/// For the operators from Equal on.
bool compare(Operator op, const Value &a, const Value &b);
Value itemAt(const Value &list, const Value &index);

const Value::List &requireList(const Value &value);
std::int64_t requireInteger(const Value &value);
/// Refuses a list or string longer than maxListLength, before it is made.
void requireLength(double length);

} // namespace tiletune::inline tuner_expression
