// Each polynomial is a minimax fit of the relative error on its interval, with the coefficients
// rounded to f32 one after the other. The highest comes first.

#include "transforms/lowering/InlineMath.h"

#include "transforms/support/Attributes.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;

namespace tiletune::inline transforms_lowering {
namespace {

using Test = arith::CmpFPredicate;

/// Adding this rounds a float to an integer, and leaves its biased exponent in the low bits.
constexpr double roundingShift = 0x1.8p23 + 127;
/// ln 2 in two parts, of which the first can be multiplied by an exponent without rounding.
constexpr double ln2High = 0x1.62e4p-1; // NOLINT(modernize-use-std-numbers)
constexpr double ln2Low = std::numbers::ln2 - ln2High;

class MathBuilder {
public:
  explicit MathBuilder(Operation *op) : builder(op->getLoc(), op), op(op) {}

  /// Null if the op has no inline form.
  Value build() {
    const auto function =
        TypeSwitch<Operation *, Value (MathBuilder::*)(Value)>(op)
            .Case([&](math::ExpOp) {
              return op->hasAttr(nonPositiveAttribute) ? &MathBuilder::expOfNonPositive
                                                       : &MathBuilder::exp;
            })
            .Case([](math::Exp2Op) { return &MathBuilder::exp2; })
            .Case([](math::ExpM1Op) { return &MathBuilder::expm1; })
            .Case([](math::LogOp) { return &MathBuilder::log; })
            .Case([](math::Log2Op) { return &MathBuilder::log2; })
            .Case([](math::Log1pOp) { return &MathBuilder::log1p; })
            .Case([](math::TanhOp) { return &MathBuilder::tanh; })
            .Case([](math::ErfOp) { return &MathBuilder::erf; })
            .Case<math::SinOp, math::CosOp>([](auto) { return &MathBuilder::sineOrCosine; })
            .Default([](Operation *) { return nullptr; });
    const Type element = function ? getElementTypeOrSelf(op->getResult(0)) : nullptr;
    if (!isa_and_present<Float16Type, BFloat16Type, Float32Type>(element) ||
        isa<TensorType>(op->getResult(0).getType()))
      return nullptr;
    return convert((this->*function)(convert(op->getOperand(0), builder.getF32Type())), element);
  }

private:
  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return Op::create(builder, arguments...);
  }
  Type shaped(Type element) const {
    auto lanes = dyn_cast<VectorType>(op->getResult(0).getType());
    return lanes ? Type(lanes.clone(element)) : element;
  }
  Value constant(TypedAttr value) {
    auto lanes = dyn_cast<VectorType>(shaped(value.getType()));
    return make<arith::ConstantOp>(lanes ? TypedAttr(DenseElementsAttr::get(lanes, value)) : value);
  }
  Value number(double value) {
    return constant(builder.getF32FloatAttr(static_cast<float>(value)));
  }
  Value word(std::int32_t value) { return constant(builder.getI32IntegerAttr(value)); }
  Value bitsOf(Value x) { return make<arith::BitcastOp>(shaped(builder.getI32Type()), x); }
  Value floatOf(Value bits) { return make<arith::BitcastOp>(shaped(builder.getF32Type()), bits); }
  Value convert(Value x, Type element) {
    const unsigned bits = getElementTypeOrSelf(x).getIntOrFloatBitWidth();
    if (bits == element.getIntOrFloatBitWidth())
      return x;
    return bits < element.getIntOrFloatBitWidth() ? make<arith::ExtFOp>(shaped(element), x)
                                                  : make<arith::TruncFOp>(shaped(element), x);
  }

  Value add(Value a, Value b) { return make<arith::AddFOp>(a, b); }
  Value times(Value a, Value b) { return make<arith::MulFOp>(a, b); }
  /// One instruction where the CPU has it.
  Value multiplyAdd(Value a, Value b, Value c) {
    constexpr auto mayFuse = arith::FastMathFlags::contract;
    return make<arith::AddFOp>(make<arith::MulFOp>(a, b, mayFuse), c, mayFuse);
  }
  Value polynomial(Value x, ArrayRef<double> coefficients) {
    Value sum = number(coefficients.front());
    for (const double coefficient : coefficients.drop_front())
      sum = multiplyAdd(sum, x, number(coefficient));
    return sum;
  }
  Value is(Value x, Test how, double bound) { return make<arith::CmpFOp>(how, x, number(bound)); }
  Value select(Value condition, Value a, Value b) { return make<arith::SelectOp>(condition, a, b); }
  Value replace(Value condition, double by, Value other) {
    return select(condition, number(by), other);
  }
  /// These two keep a NaN.
  Value atMost(Value x, double most) { return replace(is(x, Test::OGT, most), most, x); }
  Value atLeast(Value x, double least) { return replace(is(x, Test::OLT, least), least, x); }

  /// A power as (1 + fraction) * 2^n, where `exponent` has n in the place of a float's.
  struct Power {
    Value fraction;
    Value exponent;
  };

  Power powerOfE(Value x) {
    const Value shifted = multiplyAdd(x, number(std::numbers::log2e), number(roundingShift));
    const Value n = add(shifted, number(-roundingShift));
    const Value r = multiplyAdd(n, number(-ln2Low), multiplyAdd(n, number(-ln2High), x));
    const Value rest =
        polynomial(r, {0.00138713897, 0.00836627278, 0.0416674279, 0.166665465, 0.49999997});
    return {multiplyAdd(times(r, r), rest, r), make<arith::ShLIOp>(bitsOf(shifted), word(23))};
  }

  Power powerOfTwo(Value x) {
    const Value shifted = add(x, number(roundingShift));
    const Value r = make<arith::SubFOp>(x, add(shifted, number(-roundingShift)));
    const Value rest = polynomial(r, {0.000153281115, 0.00133909716, 0.00961850211, 0.0555035956,
                                      0.240226477, std::numbers::ln2});
    return {times(r, rest), make<arith::ShLIOp>(bitsOf(shifted), word(23))};
  }

  /// For a result that is a normal float.
  Value valueOf(const Power &power) {
    const Value scale = floatOf(power.exponent);
    return multiplyAdd(power.fraction, scale, scale);
  }

  /// Scales in two steps, so that the result may overflow or be subnormal. Below `least` it is zero
  /// without the detour that a CPU takes for an underflow.
  Value valueOf(Power power, Value x, double least) {
    const Value isNegative = is(x, Test::OLT, 0);
    power.exponent =
        make<arith::AddIOp>(power.exponent, select(isNegative, word(32 << 23), word(-(32 << 23))));
    const Value rest = replace(isNegative, 0x1p-32, number(0x1p32));
    return times(valueOf(power), replace(is(x, Test::OLT, least), 0, rest));
  }

  Value exp(Value x) { return valueOf(powerOfE(atLeast(atMost(x, 89), -104)), x, -103.98); }
  Value exp2(Value x) { return valueOf(powerOfTwo(atLeast(atMost(x, 128), -151)), x, -150); }
  Value expOfNonPositive(Value x) {
    const Value isTiny = is(x, Test::OLT, -87);
    return replace(isTiny, 0, valueOf(powerOfE(replace(isTiny, 0, x))));
  }

  /// Half of it is computed first, which does not overflow too early.
  Value expm1(Value x) {
    const Power power = powerOfE(atLeast(atMost(x, 89), -18));
    const Value scale = floatOf(make<arith::SubIOp>(power.exponent, word(1 << 23)));
    const Value half = multiplyAdd(power.fraction, scale, add(scale, number(-0.5)));
    return select(is(make<math::AbsFOp>(x), Test::OLT, 0x1p-25), x, add(half, half));
  }

  /// ln x = exponent * ln 2 + f + rest, with 1 + f between sqrt(1/2) and sqrt(2).
  struct Logarithm {
    Value exponent;
    Value f;
    Value rest;
  };

  Logarithm logarithmOf(Value x) {
    const Value isSubnormal = is(x, Test::OLT, 0x1p-126);
    const Value bits = bitsOf(select(isSubnormal, times(x, number(0x1p23)), x));
    const Value n = make<arith::ShRSIOp>(make<arith::SubIOp>(bits, word(0x3f3504f3)), word(23));
    const Value f =
        add(floatOf(make<arith::SubIOp>(bits, make<arith::ShLIOp>(n, word(23)))), number(-1));
    const Value rest = polynomial(f, {-0.0763694048, 0.127624854, -0.131595507, 0.142015398,
                                      -0.166234106, 0.200012431, -0.250008196, 0.333333313, -0.5});
    return {add(make<arith::SIToFPOp>(x.getType(), n), replace(isSubnormal, -23, number(0))), f,
            times(times(f, f), rest)};
  }

  Value withEndsOfLogarithm(Value x, Value result) {
    result = replace(is(x, Test::OEQ, 0), -INFINITY, replace(is(x, Test::OLT, 0), NAN, result));
    return select(is(x, Test::OLT, INFINITY), result, x);
  }

  Value logPlus(Value x, Value correction) {
    const auto [exponent, f, rest] = logarithmOf(x);
    const Value small =
        multiplyAdd(exponent, number(ln2Low), correction ? add(rest, correction) : rest);
    return withEndsOfLogarithm(x, multiplyAdd(exponent, number(ln2High), add(f, small)));
  }

  Value log(Value x) { return logPlus(x, nullptr); }
  Value log2(Value x) {
    const auto [exponent, f, rest] = logarithmOf(x);
    return withEndsOfLogarithm(x, multiplyAdd(add(f, rest), number(std::numbers::log2e), exponent));
  }

  /// The correction is what rounding 1 + x has lost.
  Value log1p(Value x) {
    const Value sum = add(x, number(1));
    const Value correction = make<arith::DivFOp>(make<arith::SubFOp>(x, add(sum, number(-1))), sum);
    return select(is(sum, Test::OEQ, 1), x, logPlus(sum, correction));
  }

  Value tanh(Value x) {
    const Value size = atMost(make<math::AbsFOp>(x), 10);
    const Value square = times(size, size);
    const Value rest = polynomial(
        square, {-0.00571620278, 0.0206497088, -0.0537431724, 0.133314863, -0.333332837});
    const Value small = multiplyAdd(times(size, square), rest, size);
    const Value power = valueOf(powerOfE(add(size, size)));
    const Value large = add(make<arith::DivFOp>(number(-2), add(power, number(1))), number(1));
    return make<math::CopySignOp>(select(is(size, Test::OLT, 0.625), small, large), x);
  }

  /// The second polynomial is log2(erfc x) / x.
  Value erf(Value x) {
    const Value size = atMost(make<math::AbsFOp>(x), 3.95);
    const Value rest = polynomial(times(size, size), {-0.000602071697, 0.0049993447, -0.0267710611,
                                                      0.112819463, -0.376125067, 0.128379151});
    const Value slope = polynomial(size, {-1.62036213e-05, 0.000465702731, -0.00525491126,
                                          0.034281265, -0.153267205, -0.916329801, -1.62829554});
    const Value large = make<arith::SubFOp>(number(1), valueOf(powerOfTwo(times(slope, size))));
    return make<math::CopySignOp>(
        select(is(size, Test::OLT, 0.92), multiplyAdd(size, rest, size), large), x);
  }

  /// Takes off the nearest zero in f64. A vector with a large argument goes to the C library.
  Value sineOrCosine(Value x) {
    constexpr double piHigh =
        0x1.921fb544p1; // NOLINT(modernize-use-std-numbers): its leading bits.
    constexpr double piLow = 0x1.0b4611a626331p-33;
    const bool isCosine = isa<math::CosOp>(op);
    const auto wide = [&](double value) { return constant(builder.getF64FloatAttr(value)); };
    const Value turns = multiplyAdd(x, number(std::numbers::inv_pi), number(isCosine ? 0.5 : 0));
    const Value shifted = add(turns, number(0x1.8p23));
    const Value n = convert(add(add(shifted, number(-0x1.8p23)), number(isCosine ? -0.5 : 0)),
                            builder.getF64Type());
    const Value r =
        convert(multiplyAdd(n, wide(-piLow),
                            multiplyAdd(n, wide(-piHigh), convert(x, builder.getF64Type()))),
                builder.getF32Type());
    const Value square = times(r, r);
    const Value rest = polynomial(
        square, {-2.57089052e-08, 2.763775e-06, -0.00019843271, 0.00833335146, -0.166666672});
    const Value sine = make<math::CopySignOp>(multiplyAdd(times(r, square), rest, r), r);
    const Value result =
        floatOf(make<arith::XOrIOp>(bitsOf(sine), make<arith::ShLIOp>(bitsOf(shifted), word(31))));
    Value isLarge = is(make<math::AbsFOp>(x), Test::OGT, 0x1p14);
    if (auto lanes = dyn_cast<VectorType>(isLarge.getType())) {
      const auto flat = VectorType::get(lanes.getNumElements(), lanes.getElementType());
      isLarge = make<vector::ReductionOp>(vector::CombiningKind::OR,
                                          make<vector::ShapeCastOp>(flat, isLarge));
    }
    const auto callLibrary = [&](OpBuilder &, Location) {
      scf::YieldOp::create(builder, isCosine ? make<math::CosOp>(x) : make<math::SinOp>(x));
    };
    return scf::IfOp::create(builder, isLarge, callLibrary,
                             [&](OpBuilder &, Location) { scf::YieldOp::create(builder, result); })
        .getResult(0);
  }

  ImplicitLocOpBuilder builder;
  Operation *op;
};

} // namespace

void inlineMathFunctions(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<math::MathDialect>(op->getDialect()))
      return;
    if (const Value result = MathBuilder(op).build()) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
}

} // namespace tiletune::inline transforms_lowering
