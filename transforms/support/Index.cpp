#include "transforms/support/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace tiletune::kernels {
namespace {

constexpr auto noWrap = arith::IntegerOverflowFlags::nsw;

Value number(ImplicitLocOpBuilder &builder, std::int64_t value) {
  return arith::ConstantIndexOp::create(builder, value);
}

} // namespace

Value Index::emit(ImplicitLocOpBuilder &where) const {
  if (!variable)
    return number(where, constant);
  if (constant == 0)
    return variable;
  return arith::AddIOp::create(where, variable, number(where, constant), noWrap);
}

Index operator+(const Index &a, const Index &b) {
  Index sum = a.variable ? a : b;
  if (a.variable && b.variable)
    sum.variable = arith::AddIOp::create(*a.builder, a.variable, b.variable, noWrap);
  sum.constant = a.constant + b.constant;
  return sum;
}

Index operator*(const Index &a, std::int64_t factor) {
  if (factor == 0)
    return 0;
  Index product = a;
  if (a.variable && factor != 1)
    product.variable =
        arith::MulIOp::create(*a.builder, a.variable, number(*a.builder, factor), noWrap);
  product.constant *= factor;
  return product;
}

Index operator/(const Index &a, std::int64_t divisor) {
  if (!a.variable)
    return a.constant / divisor;
  if (divisor == 1)
    return a;
  const std::int64_t whole = a.constant / divisor;
  const Value rest = (a - (whole * divisor)).emit(*a.builder);
  return Index(*a.builder, arith::DivUIOp::create(*a.builder, rest, number(*a.builder, divisor))) +
         whole;
}

Index operator%(const Index &a, std::int64_t divisor) {
  if (!a.variable || divisor == 1)
    return a.constant % divisor;
  const Value rest = (a - (a.constant / divisor * divisor)).emit(*a.builder);
  return {*a.builder, arith::RemUIOp::create(*a.builder, rest, number(*a.builder, divisor))};
}

Index min(const Index &a, const Index &b) {
  if (!a.variable && !b.variable)
    return std::min(a.constant, b.constant);
  ImplicitLocOpBuilder &builder = a.variable ? *a.builder : *b.builder;
  const Value first = a.emit(builder);
  return {builder, arith::MinSIOp::create(builder, first, b.emit(builder))};
}

Point split(Index linear, ArrayRef<std::int64_t> counts) {
  Point point(counts.size());
  const auto *first = llvm::find_if(counts, [](std::int64_t count) { return count > 1; });
  const std::size_t outermost = first == counts.end() ? 0 : first - counts.begin();
  for (std::size_t i = counts.size(); i-- > outermost;) {
    point[i] = i == outermost ? linear : linear % counts[i];
    if (i != outermost)
      linear = linear / counts[i];
  }
  return point;
}

} // namespace tiletune::kernels
