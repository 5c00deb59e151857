#include "transforms/instrument/Reductions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {
namespace {

/// A store of something that was computed from the same element, in loops that do not move it.
std::optional<Accumulation> inMemory(memref::StoreOp store) {
  Accumulation found{.update = store.getValue().getDefiningOp()};
  for (Operation *user : store.getMemRef().getUsers())
    if (auto load = dyn_cast<memref::LoadOp>(user);
        load && llvm::equal(load.getIndices(), store.getIndices()) &&
        isComputedFrom(store.getValue(), load))
      found.running = load;
  if (!found.running)
    return std::nullopt;
  for (auto loop = found.running.getDefiningOp()->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>())
    if (llvm::none_of(store.getIndices(), [&](mlir::Value index) {
          return isComputedFrom(index, loop.getInductionVar());
        }))
      found.loops.push_back(loop);
  return found.loops.empty() ? std::nullopt : std::optional(found);
}

/// An iteration argument of the innermost of the loops that pass it on.
std::optional<Accumulation> inRegister(scf::ForOp loop, BlockArgument running) {
  const mlir::Value next = loop.getTiedLoopYieldedValue(running)->get();
  Accumulation found{running, next.getDefiningOp()};
  if (!found.update || isa<scf::ForOp>(found.update) || !isComputedFrom(next, running))
    return std::nullopt;
  while (loop) {
    found.loops.push_back(loop);
    running = dyn_cast<BlockArgument>(loop.getTiedLoopInit(running)->get());
    loop = running ? dyn_cast<scf::ForOp>(running.getOwner()->getParentOp()) : nullptr;
    if (loop && running == loop.getInductionVar())
      break;
  }
  return found;
}

} // namespace

Site::Combiner combinerOf(Operation *op) {
  using enum Site::Combiner;
  if (isa<arith::AddFOp, arith::SubFOp, arith::AddIOp, arith::SubIOp, math::FmaOp>(op))
    return Sum;
  if (isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp, arith::MaxUIOp>(op))
    return Maximum;
  if (isa<arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp, arith::MinUIOp>(op))
    return Minimum;
  if (isa<arith::AndIOp>(op))
    return All;
  return isa<arith::OrIOp>(op) ? Any : Other;
}

SmallVector<Accumulation> findAccumulations(const DataFlow &flow) {
  SmallVector<Accumulation> all;
  const auto add = [&](std::optional<Accumulation> found) {
    if (!found || !flow.dependsOnData(found->update->getResult(0)))
      return;
    if (llvm::is_contained(found->update->getOperands(), found->running))
      found->combiner = combinerOf(found->update);
    all.push_back(*found);
  };
  for (Operation *op : flow.liveOps()) {
    if (auto store = dyn_cast<memref::StoreOp>(op))
      add(inMemory(store));
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      for (const BlockArgument running : loop.getRegionIterArgs())
        add(inRegister(loop, running));
  }
  return all;
}

} // namespace tiletune::inline transforms_instrument
