// Finds the data on which the payload's behaviour is undefined, so that no kernel is judged on it.

#include "transforms/instrument/Editor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {
namespace {

using Predicate = arith::CmpIPredicate;

int widthOf(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex() ? 64 : static_cast<int>(type.getIntOrFloatBitWidth());
}

mlir::Value compare(Editor &editor, Predicate predicate, mlir::Value value, double number) {
  return editor.make<arith::CmpIOp>(predicate, value, editor.constant(value.getType(), number));
}

mlir::Value negate(Editor &editor, mlir::Value condition) {
  return compare(editor, Predicate::eq, condition, 0);
}

void replaceIf(Editor &editor, mlir::Value condition, OpOperand &operand, double number) {
  operand.set(
      editor.select(condition, editor.constant(operand.get().getType(), number), operand.get()));
}

/// Poison does no harm where a selection passes it over, as in a saturating conversion.
void reportPoison(Editor &editor, mlir::Value value, mlir::Value isPoison, std::int64_t site) {
  for (OpOperand *use : llvm::to_vector(llvm::make_pointer_range(value.getUses()))) {
    editor.setInsertionPoint(use->getOwner());
    auto choice = dyn_cast<arith::SelectOp>(use->getOwner());
    if (!choice || use->getOperandNumber() == 0 ||
        choice.getCondition().getType() != isPoison.getType()) {
      editor.reportIf(isPoison, site);
      continue;
    }
    const mlir::Value isTaken = use->getOperandNumber() == 1
                                    ? mlir::Value(choice.getCondition())
                                    : negate(editor, choice.getCondition());
    reportPoison(editor, choice, editor.make<arith::AndIOp>(isPoison, isTaken), site);
  }
}

void guardDivision(Editor &editor, Operation *op, std::int64_t site) {
  const mlir::Value divisor = op->getOperand(1);
  mlir::Value traps = compare(editor, Predicate::eq, divisor, 0);
  if (!isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op)) {
    const double lowest = -std::ldexp(1, widthOf(divisor.getType()) - 1);
    const mlir::Value isLowest = compare(editor, Predicate::eq, op->getOperand(0), lowest);
    traps = editor.make<arith::OrIOp>(
        traps, editor.make<arith::AndIOp>(isLowest, compare(editor, Predicate::eq, divisor, -1)));
  }
  editor.reportIf(traps, site);
  replaceIf(editor, traps, op->getOpOperand(1), 1);
}

void guardShift(Editor &editor, Operation *op, std::int64_t site) {
  const mlir::Value amount = op->getOperand(1);
  const mlir::Value isPoison = compare(editor, Predicate::uge, amount, widthOf(amount.getType()));
  replaceIf(editor, isPoison, op->getOpOperand(1), 0);
  reportPoison(editor, op->getResult(0), isPoison, site);
}

void guardConversion(Editor &editor, Operation *op, std::int64_t site) {
  mlir::Value number = op->getOperand(0);
  if (widthOf(number.getType()) < 64) {
    auto lanes = dyn_cast<VectorType>(number.getType());
    const Type wide = editor.getF64Type();
    number = editor.make<arith::ExtFOp>(lanes ? Type(lanes.clone(wide)) : wide, number);
  }
  const double values = std::ldexp(1, widthOf(op->getResult(0).getType()));
  const double lowest = isa<arith::FPToSIOp>(op) ? -values / 2 : 0;
  const mlir::Value isBelow = editor.make<arith::CmpFOp>(
      arith::CmpFPredicate::ULE, number, editor.constant(number.getType(), lowest - 1));
  const mlir::Value isAbove = editor.make<arith::CmpFOp>(
      arith::CmpFPredicate::UGE, number, editor.constant(number.getType(), lowest + values));
  const mlir::Value isPoison = editor.make<arith::OrIOp>(isBelow, isAbove);
  replaceIf(editor, isPoison, op->getOpOperand(0), 0);
  reportPoison(editor, op->getResult(0), isPoison, site);
}

void guardAccess(Editor &editor, Operation *op, std::int64_t site) {
  const unsigned buffer = isa<memref::LoadOp>(op) ? 0 : 1;
  for (auto [dimension, index] : llvm::enumerate(op->getOpOperands().drop_front(buffer + 1))) {
    const mlir::Value extent =
        editor.make<memref::DimOp>(op->getOperand(buffer), static_cast<std::int64_t>(dimension));
    const mlir::Value isOutside = editor.make<arith::CmpIOp>(Predicate::uge, index.get(), extent);
    editor.reportIf(isOutside, site);
    replaceIf(editor, isOutside, index, 0);
  }
}

void guardAssertion(Editor &editor, Operation *op, std::int64_t site) {
  editor.reportIf(negate(editor, op->getOperand(0)), site);
  op->erase();
}

using Guard = void (*)(Editor &, Operation *, std::int64_t);

Guard guardFor(Operation *op, const DataFlow &flow) {
  const auto fromData = [&](unsigned first) {
    return llvm::any_of(op->getOperands().drop_front(first),
                        [&](mlir::Value value) { return flow.dependsOnData(value); });
  };
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::CeilDivSIOp,
          arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
    return fromData(0) ? guardDivision : nullptr;
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return fromData(1) ? guardShift : nullptr;
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return fromData(0) ? guardConversion : nullptr;
  if (isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp>(op))
    return fromData(isa<memref::LoadOp>(op) ? 1 : 2) ? guardAccess : nullptr;
  return isa<cf::AssertOp>(op) && fromData(0) ? guardAssertion : nullptr;
}

} // namespace

void planGuards(Editor &editor, const DataFlow &flow, Block &body) {
  body.walk([&](Operation *op) {
    if (const Guard guard = guardFor(op, flow))
      editor.plan([&editor, op, guard, site = editor.addSite({Site::Kind::Undefined}, op)] {
        editor.setInsertionPoint(op);
        guard(editor, op, site);
      });
  });
}

} // namespace tiletune::inline transforms_instrument
