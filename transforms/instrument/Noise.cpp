// Monte Carlo arithmetic: moving each inexact result shows how far the rounding of another order of
// evaluation can move the payload's results on given data.

#include "transforms/instrument/Editor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {
namespace {

using Float = arith::CmpFPredicate;
using Integer = arith::CmpIPredicate;

bool rounds(Operation *op) {
  if (op->getNumResults() != 1 || !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return false;
  if (isa<math::MathDialect>(op->getDialect()))
    return !isa<math::AbsFOp, math::CopySignOp, math::FloorOp, math::CeilOp, math::RoundOp,
                math::RoundEvenOp, math::TruncOp>(op);
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp, arith::TruncFOp,
             vector::FMAOp, vector::OuterProductOp, vector::ContractionOp, vector::ReductionOp,
             vector::MultiDimReductionOp>(op);
}

/// Builds the noisy result of one op. 16-bit floats are handled as f32.
class NoiseBuilder {
public:
  NoiseBuilder(Editor &editor, Operation *op)
      : editor(editor), op(op), original(op->getResult(0)),
        element(cast<FloatType>(getElementTypeOrSelf(original))),
        type(withElement(element.getWidth() < 32 ? editor.getF32Type() : Type(element))),
        words(withElement(editor.getI32Type())), result(convert(original, type)),
        size(magnitude(result)) {}

  mlir::Value build() {
    const double epsilon = std::ldexp(1, 1 - static_cast<int>(element.getFPMantissaWidth()));
    // Library functions are allowed a few units in the last place. Wide types have room for a
    // margin, which also shows a jump that the kernel's own rounding would only just cross.
    const double unit = epsilon * (isa<math::MathDialect>(op->getDialect()) ? 4 : 1);
    const mlir::Value noise = editor.control(Control::Noise);
    const mlir::Value isBiased = compare(Integer::eq, noise, 1);
    const mlir::Value share =
        editor.select(isBiased, number(unit), number(unit * (element.getWidth() < 32 ? 1 : 16)));
    const mlir::Value step = editor.make<arith::AddFOp>(editor.make<arith::MulFOp>(size, share),
                                                        number(limit(APFloat::getSmallest)));
    const mlir::Value seed =
        spread(editor.make<arith::TruncIOp>(editor.getI32Type(), editor.make<math::AbsIOp>(noise)));
    const mlir::Value rises = editor.select(isBiased, compare(Float::OGE, result, number(0)),
                                            compare(Integer::slt, hash(bitsOf(result), seed), 0));
    const mlir::Value mirrored =
        editor.select(compare(Integer::slt, noise, 0), editor.make<arith::NegFOp>(step), step);
    const mlir::Value moved = editor.select(rises, editor.make<arith::AddFOp>(result, mirrored),
                                            editor.make<arith::SubFOp>(result, mirrored));
    const mlir::Value moves =
        both(compare(Float::OLT, size, number(INFINITY)), isInexact(step, seed));
    return convert(markFragile(editor.select(moves, moved, result), isBiased), original.getType());
  }

private:
  Type withElement(Type scalar) const {
    auto lanes = dyn_cast<VectorType>(original.getType());
    return lanes ? Type(lanes.clone(scalar)) : scalar;
  }

  mlir::Value convert(mlir::Value value, Type to) {
    if (value.getType() == to)
      return value;
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth() <
                   getElementTypeOrSelf(to).getIntOrFloatBitWidth()
               ? editor.make<arith::ExtFOp>(to, value)
               : editor.make<arith::TruncFOp>(to, value);
  }

  mlir::Value spread(mlir::Value word) {
    return isa<VectorType>(words) ? editor.make<vector::BroadcastOp>(words, word) : word;
  }

  double limit(APFloat (*of)(const llvm::fltSemantics &, bool)) {
    return of(element.getFloatSemantics(), false).convertToDouble();
  }

  mlir::Value number(double value) { return editor.constant(type, value); }
  mlir::Value magnitude(mlir::Value value) { return editor.make<math::AbsFOp>(value); }
  mlir::Value operand(unsigned i) { return convert(op->getOperand(i), type); }
  mlir::Value both(mlir::Value a, mlir::Value b) { return editor.make<arith::AndIOp>(a, b); }
  mlir::Value either(mlir::Value a, mlir::Value b) { return editor.make<arith::OrIOp>(a, b); }
  mlir::Value compare(Float how, mlir::Value a, mlir::Value b) {
    return editor.make<arith::CmpFOp>(how, a, b);
  }
  mlir::Value compare(Integer how, mlir::Value a, double b) {
    return editor.make<arith::CmpIOp>(how, a, editor.constant(a.getType(), b));
  }
  mlir::Value pick(Float how, mlir::Value a, mlir::Value b) {
    return editor.select(compare(how, a, b), a, b);
  }

  /// The low 32.
  mlir::Value bitsOf(mlir::Value value) {
    if (!element.isF64())
      return editor.make<arith::BitcastOp>(words, value);
    return editor.make<arith::TruncIOp>(
        words, editor.make<arith::BitcastOp>(withElement(editor.getI64Type()), value));
  }

  mlir::Value hash(mlir::Value word, mlir::Value seed) {
    const mlir::Value odd = editor.constant(words, 0x2c1b3c6d);
    word = editor.make<arith::MulIOp>(editor.make<arith::XOrIOp>(word, seed), odd);
    word = editor.make<arith::XOrIOp>(
        word, editor.make<arith::ShRUIOp>(word, editor.constant(words, 15)));
    return editor.make<arith::MulIOp>(word, odd);
  }

  /// In [0, 1), and new in each iteration even if the values stay the same.
  mlir::Value drawFraction(mlir::Value seed) {
    mlir::Value word = bitsOf(result);
    for (auto loop = op->getParentOfType<scf::ForOp>(); loop;
         loop = loop->getParentOfType<scf::ForOp>())
      if (loop.getInductionVar().getType().isIndex())
        seed = hash(
            spread(editor.make<arith::IndexCastOp>(editor.getI32Type(), loop.getInductionVar())),
            seed);
    word = editor.make<arith::ShRUIOp>(hash(word, seed), editor.constant(words, 8));
    return editor.make<arith::MulFOp>(editor.make<arith::SIToFPOp>(type, word), number(0x1p-24));
  }

  /// A sum is exact in other orders too only if it has two bits to spare. It cannot lose more than
  /// its smaller term, so one below `step` moves it only now and then.
  mlir::Value isInexactSum(mlir::Value step, mlir::Value seed) {
    const mlir::Value a = operand(0);
    const mlir::Value b =
        isa<arith::SubFOp>(op) ? editor.make<arith::NegFOp>(operand(1)) : operand(1);
    const int unused =
        element.getWidth() < 32 ? 24 - static_cast<int>(element.getFPMantissaWidth()) : 0;
    const mlir::Value lowBits = both(bitsOf(result), editor.constant(words, std::ldexp(3, unused)));
    const mlir::Value lostA = compare(Float::ONE, editor.make<arith::SubFOp>(result, b), a);
    const mlir::Value lostB = compare(Float::ONE, editor.make<arith::SubFOp>(result, a), b);
    const mlir::Value smaller = pick(Float::OLT, magnitude(a), magnitude(b));
    const mlir::Value threshold = editor.make<arith::MulFOp>(drawFraction(seed), step);
    const mlir::Value matters =
        compare(Float::OLT, threshold, editor.make<arith::MulFOp>(smaller, number(4)));
    return both(either(either(lostA, lostB), compare(Integer::ne, lowBits, 0)), matters);
  }

  mlir::Value isInexact(mlir::Value step, mlir::Value seed) {
    if (isa<arith::AddFOp, arith::SubFOp>(op))
      return isInexactSum(step, seed);
    if (isa<arith::TruncFOp>(op))
      return compare(Float::ONE, convert(original, op->getOperand(0).getType()), op->getOperand(0));
    if (!isa<arith::MulFOp>(op) || element.isF64())
      return compare(Float::ONE, result, number(0));
    const Type wide = element.isF32() ? withElement(editor.getF64Type()) : type;
    const mlir::Value a = convert(op->getOperand(0), wide);
    const mlir::Value product = editor.make<arith::MulFOp>(a, convert(op->getOperand(1), wide));
    return compare(Float::ONE, product, convert(original, wide));
  }

  /// Changes the results on which right kernels may disagree altogether: one at or near overflow,
  /// and a NaN from a product with zero, which a kernel that skips masked elements never computes.
  mlir::Value markFragile(mlir::Value noisy, mlir::Value isBiased) {
    if (op->getName().getDialectNamespace() == "vector")
      return noisy;
    const mlir::Value high = number(limit(APFloat::getLargest) / 8);
    const mlir::Value first = op->getOperand(0);
    const mlir::Value overflows =
        both(compare(Float::OEQ, size, number(INFINITY)),
             compare(Float::OLT, magnitude(first), editor.constant(first.getType(), INFINITY)));
    if (isa<math::ExpOp, math::Exp2Op, math::ExpM1Op, math::CoshOp, math::SinhOp, arith::TruncFOp>(
            op))
      return editor.select(overflows, number(limit(APFloat::getLargest) / 64), noisy);
    if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(op))
      return noisy;
    const mlir::Value a = magnitude(operand(0));
    const mlir::Value b = magnitude(operand(1));
    const mlir::Value hasZero =
        either(compare(Float::OEQ, a, number(0)), compare(Float::OEQ, b, number(0)));
    const mlir::Value grows =
        compare(Float::OGT, size, pick(Float::OGT, high, pick(Float::OGT, a, b)));
    // An overflow may end in a NaN by itself, so one run makes it finite.
    const mlir::Value other = editor.select(isBiased, number(1), number(NAN));
    noisy = editor.select(hasZero, noisy, editor.select(grows, other, noisy));
    if (!isa<arith::MulFOp>(op))
      return noisy;
    return editor.select(both(hasZero, compare(Float::UNO, result, result)), number(0), noisy);
  }

  Editor &editor;
  Operation *op;
  mlir::Value original;
  FloatType element;
  Type type;
  Type words;
  mlir::Value result;
  mlir::Value size;
};

void addNoise(Editor &editor, Operation *op, mlir::Value isNoisy) {
  editor.replaceResult(op, [&](mlir::Value quiet) {
    auto branch = scf::IfOp::create(editor, quiet.getType(), isNoisy, /*withElseRegion=*/true);
    editor.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(editor, NoiseBuilder(editor, op).build());
    editor.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(editor, quiet);
    return branch.getResult(0);
  });
}

/// The outermost loop around `op` whose many iterations give results of their own; null if none
/// does.
LoopLikeOpInterface findRows(Operation *op, const DenseSet<Operation *> &reducing) {
  LoopLikeOpInterface rows;
  for (Operation *parent = op->getParentOp(); parent; parent = parent->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(parent);
    if (isa<scf::ForallOp>(parent) ||
        (loop && loop.getInductionVar().getType().isIndex() && loop.getConstantStep() == 1 &&
         isZeroInteger(loop.getLowerBound()) && iterationsOf(loop) >= 32 &&
         !reducing.contains(loop)))
      rows = cast<LoopLikeOpInterface>(parent);
  }
  return rows;
}

mlir::Value isNoisyIn(Editor &editor, Operation *op, LoopLikeOpInterface chunks) {
  if (chunks)
    editor.setInsertionPointToStart(&chunks.getLoopRegions()[0]->front());
  else
    editor.setInsertionPoint(op);
  const mlir::Value zero = editor.constant(editor.getI64Type(), 0);
  const mlir::Value isOn =
      editor.make<arith::CmpIOp>(Integer::ne, editor.control(Control::Noise), zero);
  if (!chunks)
    return isOn;
  mlir::Value chunk = zero;
  for (const mlir::Value index : chunks.getLoopInductionVars().value_or(SmallVector<mlir::Value>()))
    chunk =
        editor.make<arith::AddIOp>(chunk, editor.make<arith::IndexCastOp>(zero.getType(), index));
  const mlir::Value phase =
      editor.make<arith::RemUIOp>(chunk, editor.control(Control::NoiseStride));
  return editor.make<arith::AndIOp>(isOn, editor.make<arith::CmpIOp>(Integer::eq, phase, zero));
}

} // namespace

bool planNoise(Editor &editor, const DataFlow &flow, ArrayRef<Accumulation> accumulations) {
  DenseSet<Operation *> reducing;
  for (const Accumulation &accumulation : accumulations)
    reducing.insert_range(accumulation.loops);
  bool any = false;
  for (Operation *op : flow.liveOps()) {
    if (!rounds(op))
      continue;
    any = true;
    editor.plan([&editor, op, rows = findRows(op, reducing)] {
      addNoise(editor, op, isNoisyIn(editor, op, rows));
    });
  }
  return any;
}

} // namespace tiletune::inline transforms_instrument
