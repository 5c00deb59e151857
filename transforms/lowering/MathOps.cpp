#include "transforms/lowering/MathOps.h"

#include "transforms/lowering/ByteFloats.h"
#include "transforms/support/PassRunner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_lowering {
namespace {

/// These lower only for scalars, or only with a 32-bit exponent.
void replaceByPlainerOps(Operation *op) {
  if (!isa<math::FPowIOp, math::IsNaNOp, math::IsInfOp, math::IsFiniteOp>(op))
    return;
  IRRewriter rewriter(op);
  const Location location = op->getLoc();
  const mlir::Value x = op->getOperand(0);
  if (isa<math::FPowIOp>(op)) {
    const mlir::Value exponent =
        arith::SIToFPOp::create(rewriter, location, x.getType(), op->getOperand(1));
    rewriter.replaceOpWithNewOp<math::PowFOp>(op, x, exponent);
  } else if (isa<math::IsNaNOp>(op)) {
    rewriter.replaceOpWithNewOp<arith::CmpFOp>(op, arith::CmpFPredicate::UNO, x, x);
  } else {
    const mlir::Value infinity = createScalarOrSplatConstant(
        rewriter, location, x.getType(),
        APFloat::getInf(cast<FloatType>(getElementTypeOrSelf(x)).getFloatSemantics()));
    const mlir::Value magnitude = math::AbsFOp::create(rewriter, location, x);
    rewriter.replaceOpWithNewOp<arith::CmpFOp>(
        op, isa<math::IsInfOp>(op) ? arith::CmpFPredicate::OEQ : arith::CmpFPredicate::OLT,
        magnitude, infinity);
  }
}

} // namespace

LogicalResult lowerMath(ModuleOp module, PassRunner &passRunner, StringRef conversions) {
  lowerByteFloats(module);
  bool found = false;
  module.walk([&](Operation *op) {
    found |= isa<math::MathDialect>(op->getDialect());
    replaceByPlainerOps(op);
  });
  if (!found)
    return success();
  return passRunner.run(module, conversions);
}

} // namespace tiletune::inline transforms_lowering
