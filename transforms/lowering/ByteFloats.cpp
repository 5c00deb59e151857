#include "transforms/lowering/ByteFloats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_lowering {
namespace {

using Predicate = arith::CmpIPredicate;
constexpr int floatBias = 127;
constexpr int floatFractionBits = 23;

bool isByteFloat(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(type));
}

Type like(Type shaped, Type element) {
  auto vector = dyn_cast<VectorType>(shaped);
  return vector ? vector.clone(element) : element;
}

/// For one scalar or vector type.
class Converter {
public:
  Converter(ImplicitLocOpBuilder &builder, Type type)
      : builder(builder), type(type), words(like(type, builder.getI32Type())),
        floats(like(type, builder.getF32Type())), bytes(like(type, builder.getI8Type())),
        hasInfinity(isa<Float8E5M2Type>(getElementTypeOrSelf(type))),
        fractionBits(hasInfinity ? 2 : 3), bias(hasInfinity ? 15 : 7),
        overflow(hasInfinity ? 0x7c : 0x7f) {}

  mlir::Value widen(mlir::Value value) {
    const mlir::Value bits =
        arith::ExtUIOp::create(builder, words, arith::BitcastOp::create(builder, bytes, value));
    const mlir::Value magnitude = apply<arith::AndIOp>(bits, 0x7f);
    const mlir::Value moved = apply<arith::ShLIOp>(magnitude, floatFractionBits - fractionBits);
    const mlir::Value normal = apply<arith::AddIOp>(moved, (floatBias - bias) << floatFractionBits);
    // A subnormal number is the least normal one with its fraction, less that without.
    const mlir::Value least = number((floatBias - bias + 1) << floatFractionBits);
    const mlir::Value subnormal = asWords(arith::SubFOp::create(
        builder, asFloats(arith::OrIOp::create(builder, moved, least)), asFloats(least)));
    mlir::Value result = whereBelow(magnitude, 1 << fractionBits, subnormal, normal);
    result = whereBelow(magnitude, overflow, result, apply<arith::OrIOp>(moved, 0x7f800000));
    return asFloats(arith::OrIOp::create(
        builder, result, apply<arith::ShLIOp>(apply<arith::AndIOp>(bits, 0x80), 24)));
  }

  mlir::Value narrow(mlir::Value value) {
    const mlir::Value bits = asWords(value);
    const mlir::Value magnitude = apply<arith::AndIOp>(bits, 0x7fffffff);
    const int least = floatBias - bias + 1;
    const mlir::Value exponent = apply<arith::MinUIOp>(
        apply<arith::MaxUIOp>(apply<arith::ShRUIOp>(magnitude, floatFractionBits), least),
        floatBias + bias + 2);
    // Adding this rounds, and leaves the fraction's bits at the low end of the sum.
    const mlir::Value shift = apply<arith::ShLIOp>(
        apply<arith::AddIOp>(exponent, floatFractionBits - fractionBits), floatFractionBits);
    const mlir::Value sum =
        asWords(arith::AddFOp::create(builder, asFloats(magnitude), asFloats(shift)));
    mlir::Value result = arith::AddIOp::create(
        builder, arith::SubIOp::create(builder, sum, shift),
        apply<arith::ShLIOp>(apply<arith::SubIOp>(exponent, least), fractionBits));
    result =
        whereBelow(magnitude, 0x7f800001, apply<arith::MinUIOp>(result, overflow), number(0x7f));
    result = arith::OrIOp::create(builder, result,
                                  apply<arith::AndIOp>(apply<arith::ShRUIOp>(bits, 24), 0x80));
    return arith::BitcastOp::create(builder, type, arith::TruncIOp::create(builder, bytes, result));
  }

private:
  mlir::Value number(std::int64_t value) {
    return createScalarOrSplatConstant(builder, builder.getLoc(), words, value);
  }
  template <typename Op>
  mlir::Value apply(mlir::Value a, std::int64_t b) {
    return Op::create(builder, a, number(b));
  }
  mlir::Value whereBelow(mlir::Value value, std::int64_t limit, mlir::Value chosen,
                         mlir::Value other) {
    return arith::SelectOp::create(
        builder, arith::CmpIOp::create(builder, Predicate::ult, value, number(limit)), chosen,
        other);
  }
  mlir::Value asWords(mlir::Value value) { return arith::BitcastOp::create(builder, words, value); }
  mlir::Value asFloats(mlir::Value value) {
    return arith::BitcastOp::create(builder, floats, value);
  }

  ImplicitLocOpBuilder &builder;
  Type type;
  Type words;
  Type floats;
  Type bytes;
  bool hasInfinity;
  int fractionBits;
  int bias;
  int overflow; ///< The bits of an infinity, or else of the NaN.
};

mlir::Value convertFloat(ImplicitLocOpBuilder &builder, mlir::Value value, Type type) {
  const unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  if (value.getType() == type)
    return value;
  if (from < getElementTypeOrSelf(type).getIntOrFloatBitWidth())
    return arith::ExtFOp::create(builder, type, value);
  return arith::TruncFOp::create(builder, type, value);
}

void computeInF32(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  SmallVector<mlir::Value> operands;
  for (const mlir::Value operand : op->getOperands())
    operands.push_back(isByteFloat(operand.getType())
                           ? Converter(builder, operand.getType()).widen(operand)
                           : operand);
  const Type type = op->getResult(0).getType();
  const Type wide = isByteFloat(type) ? like(type, builder.getF32Type()) : type;
  mlir::Value result;
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    result = convertFloat(builder, operands[0], wide);
  } else {
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    result = copy->getResult(0);
    result.setType(wide);
  }
  op->getResult(0).replaceAllUsesWith(isByteFloat(type) ? Converter(builder, type).narrow(result)
                                                        : result);
  op->erase();
}

} // namespace

void lowerByteFloats(ModuleOp module) {
  module.walk([](Operation *op) {
    if (isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
        !isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp>(op) &&
        op->getNumResults() == 1 &&
        (isByteFloat(op->getResult(0).getType()) ||
         llvm::any_of(op->getOperandTypes(), isByteFloat)))
      computeInF32(op);
  });
}

} // namespace tiletune::inline transforms_lowering
