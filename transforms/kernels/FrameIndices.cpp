// Frame's indices and conditions. What is known of a loop's iterations decides most edges when
// compiling.

#include "transforms/kernels/Frame.h"

#include <numeric>

namespace tiletune::kernels {
namespace {

using Kind = fusion::Node::Kind;

/// The narrowest type for the lanes of `index`, with room for those beyond an edge.
Type laneTypeFor(Expr index) {
  const bool isSmall = llvm::all_of(fusion::termsOf(index), [&](const fusion::Term &term) {
    return llvm::isInt<29>(std::max({-index->least, index->most, term.factor * term.index->most,
                                     -term.factor * term.index->most}));
  });
  return mlir::IntegerType::get(index->type.getContext(), isSmall ? 32 : 64);
}

} // namespace

Value Frame::inLanes(const Position &position, Type integer) {
  Value value = emit.compute("arith.addi", {emit.convert(emit.valueOf(position.first), integer),
                                            emit.ramp(integer, position.stride, lanes)});
  if (position.offsets)
    value = emit.compute("arith.addi", {value, emit.convert(position.offsets, integer)});
  return value;
}

Frame::Position Frame::positionOf(Expr index) {
  if (index->kind == Kind::Loop)
    return *bindingOf(index);
  if (index->kind != Kind::Sum)
    return index->kind == Kind::Clamp ? clamp(index) : divide(index);
  Position sum{index->number, 0, nullptr, index->number, index->number, index->number};
  for (const auto &[operand, factor] : fusion::termsOf(index)) {
    const Position term = positionOf(operand);
    sum.first = sum.first + (term.first * factor);
    sum.stride += term.stride * factor;
    sum.multiple = std::gcd(sum.multiple, term.multiple * factor);
    sum.least += factor * (factor > 0 ? term.least : term.most);
    sum.most += factor * (factor > 0 ? term.most : term.least);
    if (!term.offsets)
      continue;
    const Type integer = laneTypeFor(index);
    const Value scaled = emit.compute(
        "arith.muli", {emit.convert(term.offsets, integer), emit.integer(integer, factor)});
    sum.offsets = sum.offsets ? emit.compute("arith.addi", {sum.offsets, scaled}) : scaled;
  }
  return sum;
}

Frame::Position Frame::divide(Expr index) {
  const Position dividend = positionOf(index->operands[0]);
  const std::int64_t divisor = index->number;
  const bool isQuotient = index->kind == Kind::Quotient;
  Position result{.multiple = 1, .least = index->least, .most = index->most};
  // An aligned vector does not straddle a multiple of the divisor.
  const bool staysInside = dividend.stride == 1 && !dividend.offsets &&
                           std::gcd(dividend.multiple, divisor) % lanes == 0;
  if (!dividend.isUniform() && !staysInside) {
    const Type integer = laneTypeFor(index->operands[0]);
    result.offsets = emit.compute(isQuotient ? "arith.divui" : "arith.remui",
                                  {inLanes(dividend, integer), emit.integer(integer, divisor)});
    return result;
  }
  const Index whole =
      dividend.first.known() ? dividend.first : emit.indexOf(emit.valueOf(dividend.first));
  result.first = isQuotient ? whole / divisor : whole % divisor;
  result.stride = isQuotient ? 0 : dividend.stride;
  result.multiple = isQuotient ? 1 : std::gcd(dividend.multiple, divisor);
  if (const std::optional<std::int64_t> known = result.first.known(); known && result.isUniform())
    result.least = result.most = *known;
  return result;
}

Frame::Position Frame::clamp(Expr index) {
  Value clamped = find(index);
  if (!clamped) {
    clamped = emit.compute("arith.minui", {valueOf(index->operands[0]), emit.valueOf(index->most)});
    define(index, clamped);
  }
  Position result{.multiple = 1, .most = index->most};
  if (isVector(clamped))
    result.offsets = emit.convert(clamped, laneTypeFor(index));
  else
    result.first = emit.indexOf(clamped);
  return result;
}

Value Frame::test(Expr within) {
  const Position position = positionOf(within->operands[0]);
  const std::int64_t size = within->number;
  if (position.most < 0 || position.least >= size || (position.least >= 0 && position.most < size))
    return emit.truth(position.least >= 0 && position.most < size);
  const bool passesTogether =
      position.stride == 1 && !position.offsets && std::gcd(position.multiple, size) % lanes == 0;
  if (position.isUniform() || passesTogether)
    return emit.within(position.first, size);
  const Type integer = laneTypeFor(within->operands[0]);
  return emit.isBelow(inLanes(position, integer), emit.integer(integer, size));
}

} // namespace tiletune::kernels
