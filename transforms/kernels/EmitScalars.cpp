// Emitter's arithmetic on values that may be scalars or vectors, and its irregular accesses.

#include "transforms/kernels/Emitter.h"
#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::kernels {
namespace {

Type shapedLike(Value value, Type element) {
  return isVector(value) ? VectorType::get(widthOf(value), element) : element;
}

} // namespace

std::optional<bool> knownTruth(Value condition) {
  APInt value;
  return matchPattern(condition, m_ConstantInt(&value)) ? std::optional(!value.isZero())
                                                        : std::nullopt;
}

Value Emitter::constant(TypedAttr value) { return arith::ConstantOp::create(builder, value); }

Value Emitter::scalarOf(Value value) {
  return isVector(value) ? builder.createOrFold<vector::ExtractOp>(value, 0) : value;
}

Value Emitter::ramp(Type integer, std::int64_t step, std::int64_t width) {
  SmallVector<Attribute> values;
  for (std::int64_t lane = 0; lane < width; ++lane)
    values.push_back(builder.getIntegerAttr(
        integer, APInt(integer.isIndex() ? 64 : integer.getIntOrFloatBitWidth(), lane * step,
                       /*isSigned=*/true, /*implicitTrunc=*/true)));
  return constant(DenseElementsAttr::get(VectorType::get(width, integer), values));
}

Value Emitter::firstLanes(std::int64_t count, std::int64_t width) {
  SmallVector<bool> on(width, false);
  std::fill_n(on.begin(), count, true);
  return constant(builder.getBoolVectorAttr(on));
}

Value Emitter::shuffle(Value a, Value b, ArrayRef<std::int64_t> lanes) {
  return builder.createOrFold<vector::ShuffleOp>(a, b, lanes);
}

Value Emitter::isBelow(Value a, Value b) {
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, a,
                                             isVector(a) ? splat(b, widthOf(a)) : b);
}

Value Emitter::equals(Value a, double b) {
  const Type element = getElementTypeOrSelf(a);
  const Value other = constant(builder.getFloatAttr(element, b));
  return arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, a,
                               isVector(a) ? splat(other, widthOf(a)) : other);
}

Value Emitter::isGreater(Value a, Value b) {
  return arith::CmpFOp::create(builder, arith::CmpFPredicate::OGT, a, b);
}

Value Emitter::orZero(Value value, Value isZero) {
  return compute("arith.select",
                 {isZero, constant(builder.getZeroAttr(getElementTypeOrSelf(value))), value});
}

Value Emitter::exponential(Value value) {
  return compute(
      "math.exp", {value}, {},
      builder.getDictionaryAttr(builder.getNamedAttr(nonPositiveAttribute, builder.getUnitAttr())));
}

Value Emitter::convert(Value value, Type element) {
  const Type from = getElementTypeOrSelf(value);
  if (from == element)
    return value;
  StringRef op = "arith.index_cast";
  if (!from.isIndex() && !element.isIndex()) {
    const bool widens = from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth();
    const StringRef extension = from.isInteger(1) ? "arith.extui" : "arith.extsi";
    if (isa<FloatType>(from))
      op = widens ? "arith.extf" : "arith.truncf";
    else
      op = widens ? extension : "arith.trunci";
  }
  return compute(op, {value}, element);
}

Value Emitter::compute(StringRef name, Values operands, Type element, DictionaryAttr attributes) {
  const auto *widest = llvm::find_if(operands, isVector);
  const Value shape = widest == operands.end() ? operands.front() : *widest;
  for (Value &operand : operands)
    operand = isVector(shape) ? splat(operand, widthOf(shape)) : operand;
  // A lane beyond an edge holds any value, and must not trap. Where it would, it divides by one.
  const bool isSigned = llvm::is_contained(
      {"arith.divsi", "arith.remsi", "arith.ceildivsi", "arith.floordivsi"}, name);
  if (isSigned || llvm::is_contained({"arith.divui", "arith.remui", "arith.ceildivui"}, name)) {
    const auto all = [&](std::int64_t value) {
      return createScalarOrSplatConstant(builder, builder.getLoc(), operands[0].getType(), value);
    };
    const auto is = [&](Value operand, std::int64_t value) {
      return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, operand, all(value));
    };
    Value traps = is(operands[1], 0);
    if (const Type type = getElementTypeOrSelf(shape); isSigned && !type.isIndex()) {
      const Value least = is(operands[0], llvm::minIntN(type.getIntOrFloatBitWidth()));
      traps = builder.createOrFold<arith::OrIOp>(traps, both(least, is(operands[1], -1)));
    }
    operands[1] = select(traps, all(1), operands[1]);
  }
  OpBuilder &plain = builder;
  Operation *op =
      plain.create(builder.getLoc(), builder.getStringAttr(name), operands,
                   shapedLike(shape, element ? element : getElementTypeOrSelf(operands.back())),
                   attributes ? attributes.getValue() : ArrayRef<NamedAttribute>());
  Values folded;
  if (failed(plain.tryFold(op, folded)) || folded.empty())
    return op->getResult(0);
  op->erase();
  return folded.front();
}

/// The cast vanishes in LLVM, where a pointer has no type.
Value Emitter::asBytes(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.getElementType().isInteger(1))
    return buffer;
  return UnrealizedConversionCastOp::create(builder, type.clone(builder.getI8Type()), buffer)
      .getResult(0);
}

Value Emitter::gather(Value buffer, const Index &first, Value offsets, Value mask) {
  const Value others = zeros(getElementTypeOrSelf(buffer), widthOf(mask));
  return vector::GatherOp::create(builder, cast<VectorType>(others.getType()), buffer,
                                  first.emit(builder), offsets, mask, others)
      ->getResult(0);
}

void Emitter::scatter(Value vector, Value buffer, const Index &first, Value offsets, Value mask) {
  vector::ScatterOp::create(builder, Type(), buffer, first.emit(builder), offsets, mask, vector);
}

} // namespace tiletune::kernels
