#include "transforms/targets/cpu/Phases.h"

#include "core/Kernel.h"
#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_cpu {
namespace {

/// Adds the ops that `op` needs to `needed`, each after those that it needs itself. Returns false
/// if one of them touches memory.
bool collectSources(Operation *op, SetVector<Operation *> &needed) {
  SetVector<mlir::Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (const mlir::Value value : used) {
    Operation *source = value.getDefiningOp();
    if (!source || needed.contains(source))
      continue;
    if (!isMemoryEffectFree(source) || !collectSources(source, needed))
      return false;
    needed.insert(source);
  }
  return true;
}

} // namespace

void splitIntoPhases(func::FuncOp kernel) {
  SmallVector<Operation *> packings;
  SetVector<Operation *> shared;
  for (const scf::ExecuteRegionOp region : kernel.getOps<scf::ExecuteRegionOp>())
    if (region->hasAttr(prepareAttribute) && collectSources(region, shared))
      packings.push_back(region);
  if (packings.empty())
    return;
  SmallVector<Operation *> rest;
  for (Operation &op : kernel.front().without_terminator())
    if (!shared.contains(&op) && !llvm::is_contained(packings, &op))
      rest.push_back(&op);

  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  auto query =
      func::FuncOp::create(builder, phaseSymbol, builder.getFunctionType({}, builder.getI32Type()));
  query.setPrivate();
  builder.setInsertionPoint(kernel.front().getTerminator());
  const mlir::Value phase = func::CallOp::create(builder, query).getResult(0);
  const auto runUnless = [&](Phase other, ArrayRef<Operation *> ops) {
    const mlir::Value runs =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, phase,
                              arith::ConstantIntOp::create(builder, static_cast<int>(other), 32));
    Operation *end = scf::IfOp::create(builder, runs, /*withElseRegion=*/false).thenYield();
    for (Operation *op : ops)
      op->moveBefore(end);
  };
  runUnless(Phase::RunPrepared, packings);
  runUnless(Phase::Prepare, rest);
}

} // namespace tiletune::inline transforms_targets_cpu
