// The faults that the instrumented reference commits on request, to show that test data exposes
// them.

#include "transforms/instrument/Editor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {
namespace {

using Combiner = Site::Combiner;
using Predicate = arith::CmpIPredicate;

void dropIteration(Editor &editor, scf::ForOp loop, std::int64_t site) {
  editor.setInsertionPoint(loop);
  const auto widen = [&](mlir::Value value) {
    const Type wide = editor.getI64Type();
    if (value.getType().isIndex())
      return editor.make<arith::IndexCastOp>(wide, value);
    return value.getType() == wide ? value : editor.make<arith::ExtSIOp>(wide, value);
  };
  const mlir::Value position = editor.control(Control::Position);
  const mlir::Value step = widen(loop.getStep());
  const mlir::Value end = widen(loop.getUpperBound());
  const mlir::Value dropped = editor.make<arith::AddIOp>(
      widen(loop.getLowerBound()), editor.make<arith::MulIOp>(position, step));
  const mlir::Value dropsLast =
      editor.make<arith::CmpIOp>(Predicate::slt, position, editor.constant(step.getType(), 0));
  const mlir::Value chosen = editor.isChosen(site);

  Block *body = loop.getBody();
  const auto original = llvm::to_vector(llvm::make_pointer_range(*body));
  editor.setInsertionPointToStart(body);
  const mlir::Value current = widen(loop.getInductionVar());
  const mlir::Value isDropped = editor.select(
      dropsLast,
      editor.make<arith::CmpIOp>(Predicate::sge, editor.make<arith::AddIOp>(current, step), end),
      editor.make<arith::CmpIOp>(Predicate::eq, current, dropped));
  auto branch = scf::IfOp::create(editor, loop.getResultTypes(),
                                  editor.make<arith::AndIOp>(chosen, isDropped),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (Operation *op : original)
    op->moveBefore(branch.elseBlock(), branch.elseBlock()->end());
  editor.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(editor, loop.getRegionIterArgs());
  editor.setInsertionPointToEnd(body);
  scf::YieldOp::create(editor, branch.getResults());
}

/// Zero, which is what transforms pad with, or one where zero would be right.
std::optional<double> wrongPadding(const Accumulation &accumulation, const DataFlow &flow) {
  Operation *update = accumulation.update;
  const mlir::Value result = update->getResult(0);
  if (accumulation.combiner == Combiner::Other || update->getNumOperands() != 2 ||
      isa<arith::MaxUIOp>(update))
    return std::nullopt;
  if (accumulation.combiner == Combiner::Maximum && flow.isNonNegative(result))
    return std::nullopt;
  if (accumulation.combiner == Combiner::Any)
    return getElementTypeOrSelf(result).isInteger(1) ? std::optional(1.0) : std::nullopt;
  return accumulation.combiner == Combiner::Sum ? 1 : 0;
}

void addPadding(Editor &editor, const Accumulation &accumulation, double padding,
                std::int64_t site) {
  editor.replaceResult(accumulation.update, [&](mlir::Value result) {
    mlir::Value pads = editor.isChosen(site);
    for (Operation *op : accumulation.loops) {
      auto loop = cast<scf::ForOp>(op);
      pads = editor.make<arith::AndIOp>(
          pads,
          editor.make<arith::CmpIOp>(Predicate::eq, loop.getInductionVar(), loop.getLowerBound()));
    }
    const mlir::Value element = editor.constant(result.getType(), padding);
    Operation *padded = editor.clone(*accumulation.update);
    padded->setOperands({result, element});
    return editor.select(pads, padded->getResult(0), result);
  });
}

void planReductionFaults(Editor &editor, const DataFlow &flow,
                         ArrayRef<Accumulation> accumulations) {
  DenseSet<Operation *> planned;
  for (const Accumulation &accumulation : accumulations) {
    Site site{.kind = Site::Kind::Drop, .combiner = accumulation.combiner, .total = 1};
    for (Operation *loop : accumulation.loops)
      site.total *= iterationsOf(loop);
    for (Operation *loop : accumulation.loops) {
      site.extent = iterationsOf(loop);
      if (planned.insert(loop).second)
        editor.plan([&editor, loop, number = editor.addSite(site, accumulation.update)] {
          dropIteration(editor, cast<scf::ForOp>(loop), number);
        });
      site.inner *= site.extent;
    }
    site.kind = Site::Kind::Pad;
    if (const std::optional<double> padding = wrongPadding(accumulation, flow))
      editor.plan([&editor, accumulation, value = *padding,
                   number = editor.addSite(site, accumulation.update)] {
        addPadding(editor, accumulation, value, number);
      });
  }
}

/// Whether `op` is a minimum or maximum whose operand at `side` is a constant that can decide it.
bool clampsTo(Operation *op, unsigned side, const DataFlow &flow) {
  const Combiner combiner = combinerOf(op);
  if (combiner != Combiner::Maximum && combiner != Combiner::Minimum)
    return false;
  const std::optional<double> bound = flow.constantOf(op->getOperand(side));
  return bound && std::isfinite(*bound) &&
         (combiner != Combiner::Maximum || *bound > 0 ||
          !flow.isNonNegative(op->getOperand(1 - side)));
}

/// Whether `op` compares with a constant, or tests for a NaN. Random data seldom does both ways.
bool testsForValue(Operation *op, const DataFlow &flow) {
  return isa<arith::CmpFOp, arith::CmpIOp>(op) &&
         (op->getOperand(0) == op->getOperand(1) || flow.constantOf(op->getOperand(0)) ||
          flow.constantOf(op->getOperand(1)));
}

} // namespace

void planFaults(Editor &editor, const DataFlow &flow, ArrayRef<Accumulation> accumulations) {
  const auto planReplacement = [&](Operation *op, Site::Kind kind, std::function<Value()> wrong) {
    editor.plan([&editor, op, wrong = std::move(wrong), site = editor.addSite({kind}, op)] {
      editor.replaceResult(op, [&](mlir::Value right) {
        return editor.select(editor.isChosen(site), wrong(), right);
      });
    });
  };
  planReductionFaults(editor, flow, accumulations);
  for (Operation *op : flow.liveOps()) {
    if (op->getNumResults() != 1 || !flow.dependsOnData(op->getResult(0)))
      continue;
    for (const unsigned side : {0U, 1U}) {
      if (clampsTo(op, side, flow))
        planReplacement(op, Site::Kind::Unclamp, [op, side] { return op->getOperand(1 - side); });
      if (testsForValue(op, flow))
        planReplacement(
            op, side == 0 ? Site::Kind::AlwaysFalse : Site::Kind::AlwaysTrue,
            [&editor, op, side] { return editor.constant(op->getResult(0).getType(), side); });
    }
  }
}

} // namespace tiletune::inline transforms_instrument
