// A loop that fills shared buffers and then computes from them waits for memory in every turn.
// With several copies of each buffer, the turns ahead are filled while this one computes.

#include "transforms/kernels/Index.h"
#include "transforms/ops/Extension.h"
#include "transforms/passes/AsyncCopies.h"
#include "transforms/passes/Passes.h"
#include "transforms/passes/SharedBuffers.h"
#include "transforms/passes/Views.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tiletune {
namespace {

using kernels::Index;

class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, int stages)
      : loop(loop), body(*loop.getBody()), stages(stages), builder(loop.getLoc(), loop) {}

  /// Whether the loop has the form: fill, barrier, use.
  bool match() {
    const std::optional<APInt> count = loop.getStaticTripCount();
    const std::optional<APInt> stride = loop.getConstantStep();
    if (!count || !stride || !loop.getInductionVar().getType().isIndex() || !findBuffers())
      return false;
    turns = count->getSExtValue();
    step = stride->getSExtValue();
    // The last barrier before the first use ends the filling.
    for (Operation &op : body) {
      if (&op == firstUse)
        break;
      if (isa<gpu::BarrierOp>(op))
        barriers.push_back(&op);
    }
    return !barriers.empty() && llvm::all_of(fills, [&](Operation *fill) {
      return fill->isBeforeInBlock(barriers.back()) && fill->use_empty() && gather(fill);
    }) && touchesNothingElse();
  }

  void rewrite() {
    for (SharedBuffer &buffer : buffers)
      enlarge(buffer);
    // An outer loop may bring warps back here while others still read the last stage.
    if (!isa<gpu::BarrierOp>(body.getTerminator()->getPrevNode()))
      gpu::BarrierOp::create(builder);
    Value token;
    for (int turn = 0; turn + 1 < stages; ++turn) {
      if (turn < turns)
        fill(turn);
      token = isAsynchronous ? commitCopies(builder) : nullptr;
    }
    builder.setInsertionPointToStart(&body);
    const Index turn =
        (Index(builder, loop.getInductionVar()) - Index(builder, loop.getLowerBound())) / step;
    if (isAsynchronous)
      awaitCopies(builder, token, stages - 2);
    // This barrier also keeps the fill below from overwriting what the last turn is reading.
    gpu::BarrierOp::create(builder);
    const Index ahead = turn + (stages - 1);
    const Value next = ahead.emit(builder);
    const Value exists = arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, next,
                                               arith::ConstantIndexOp::create(builder, turns));
    auto filling = scf::IfOp::create(builder, exists);
    if (isAsynchronous)
      commitCopies(builder);
    builder.setInsertionPoint(filling.thenYield());
    fill(ahead);
    for (const SharedBuffer &buffer : buffers)
      for (const SharedAccess &access : buffer.accesses)
        if (!access.writes)
          selectStage(access, buffer, turn);
    removeOldFills();
  }

private:
  /// Takes the buffers that only this loop accesses, and that it both writes and reads.
  bool findBuffers() {
    for (SharedBuffer &buffer : findSharedBuffers(loop->getParentOfType<gpu::LaunchOp>())) {
      const auto inside = [&](const SharedAccess &access) { return loop->isAncestor(access.op()); };
      if (buffer.obstacle || buffer.accesses.empty() || !llvm::all_of(buffer.accesses, inside))
        continue;
      hoist(buffer.source);
      for (const SharedAccess &access : buffer.accesses) {
        Operation *op = body.findAncestorOpInBlock(*access.op());
        if (access.writes)
          fills.insert(op);
        else if (!firstUse || op->isBeforeInBlock(firstUse))
          firstUse = op;
      }
      buffers.push_back(std::move(buffer));
    }
    return firstUse && !fills.empty();
  }

  /// Moves the op that names a buffer, and its casts, out of the loop.
  void hoist(Operation *op) {
    if (loop->isAncestor(op))
      op->moveBefore(loop);
    for (Operation *user : op->getUsers())
      if (isa<memref::MemorySpaceCastOp>(user))
        hoist(user);
  }

  /// Adds `op`, and what it needs from this turn, to `slice`. Fails on a value that the last turn
  /// computed.
  bool gather(Operation *op) {
    if (!slice.insert(op).second)
      return true;
    SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    return llvm::all_of(used, [&](Value value) {
      return value.getParentBlock() != &body || value == loop.getInductionVar() ||
             (value.getDefiningOp() && gather(value.getDefiningOp()));
    });
  }

  /// Whether filling writes only the buffers, and reads nothing that the loop writes.
  bool touchesNothingElse() {
    DenseSet<Value> staged;
    for (SharedBuffer &buffer : buffers)
      staged.insert(buffer.source);
    DenseSet<Value> read;
    DenseSet<Value> written;
    bool plain = true;
    loop.walk([&](Operation *op) {
      Operation *top = body.findAncestorOpInBlock(*op);
      const bool fills = slice.contains(top);
      const bool early = top && top->isBeforeInBlock(barriers.back());
      plain &= !fills || !isa<gpu::BarrierOp>(op);
      for (const Value operand : op->getOperands()) {
        if (!isa<MemRefType>(operand.getType()) || staged.contains(viewedBuffer(operand)))
          continue;
        if (fills && hasEffect<MemoryEffects::Read>(op, operand))
          read.insert(viewedBuffer(operand));
        if (hasEffect<MemoryEffects::Write>(op, operand))
          written.insert(viewedBuffer(operand));
        // The barriers among the fills go, so nothing else may depend on them.
        plain &= !early || !hasEffect<MemoryEffects::Write>(op, operand);
      }
    });
    writesElsewhere = !written.empty();
    return plain && llvm::none_of(read, [&](Value buffer) { return written.contains(buffer); });
  }

  void enlarge(SharedBuffer &buffer) const {
    const MemRefType type = buffer.source.getType();
    auto shape = llvm::to_vector(type.getShape());
    shape.front() *= stages;
    const MemRefType larger = MemRefType::Builder(type).setShape(shape);
    SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(buffer.source,
                                                           buffer.source.getNameAttr())
        .setType(larger);
    buffer.source.getResult().setType(larger);
    for (const SharedAccess &access : buffer.accesses)
      access.buffer->set(buffer.source);
    for (Operation *user : llvm::to_vector(buffer.source->getUsers()))
      if (isa<memref::MemorySpaceCastOp>(user))
        user->erase();
  }

  void selectStage(const SharedAccess &access, SharedBuffer buffer, const Index &turn) {
    const OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(access.op());
    const std::int64_t rows = buffer.source.getType().getShape().front() / stages;
    OpOperand &row = access.index(0);
    row.set((Index(builder, row.get()) + (turn % stages * rows)).emit(builder));
  }

  /// Emits the filling for `turn`, counted from 0.
  void fill(const Index &turn) {
    IRMapping copies;
    copies.map(loop.getInductionVar(),
               (Index(builder, loop.getLowerBound()) + (turn * step)).emit(builder));
    for (Operation &op : body)
      if (slice.contains(&op))
        builder.clone(op, copies);
    for (SharedBuffer &buffer : buffers) {
      for (SharedAccess access : buffer.accesses) {
        if (!access.writes)
          continue;
        access.buffer =
            &copies.lookup(access.op())->getOpOperand(access.buffer->getOperandNumber());
        selectStage(access, buffer, turn);
        if (isAsynchronous)
          makeCopyAsynchronous(access.op(), buffer.source);
      }
    }
  }

  void removeOldFills() {
    for (Operation *op : llvm::concat<Operation *const>(fills, barriers))
      op->erase();
    Operation *last = body.getTerminator()->getPrevNode();
    if (isa<gpu::BarrierOp>(last) && !writesElsewhere)
      last->moveAfter(loop);
  }

  scf::ForOp loop;
  Block &body;
  int stages;
  ImplicitLocOpBuilder builder;
  bool isAsynchronous = !loop->getParentOfType<ModuleOp>()->hasAttr(beforeAmpereAttribute);
  std::int64_t turns = 0;
  std::int64_t step = 1;
  SmallVector<SharedBuffer, 2> buffers;
  SetVector<Operation *> fills; ///< The ops of the body that write the buffers, or hold such ops.
  Operation *firstUse = nullptr;
  SmallVector<Operation *> barriers; ///< Before the first use.
  DenseSet<Operation *> slice;
  bool writesElsewhere = false;
};

struct PipelineCopies : PassWrapper<PipelineCopies, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PipelineCopies)

  PipelineCopies() = default;
  PipelineCopies(const PipelineCopies &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "tiletune-pipeline-copies"; }
  StringRef getDescription() const override {
    return "Fill shared buffers turns ahead of their use";
  }

  void runOnOperation() override {
    constexpr int mostStages = 16;
    if (stages < 1 || stages > mostStages) {
      emitError(getOperation()->getLoc()) << "stages must be from 1 to " << mostStages;
      signalPassFailure();
      return;
    }
    getOperation()->walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
      const auto waits = [](Operation &op) { return isa<gpu::BarrierOp>(op); };
      if (stages == 1 || !loop->getParentOfType<gpu::LaunchOp>() ||
          llvm::none_of(*loop.getBody(), waits))
        return WalkResult::advance();
      Pipeliner pipeliner(loop, stages);
      if (!pipeliner.match()) {
        emitWarning(loop.getLoc()) << "a loop is not pipelined: it must have constant bounds, and "
                                      "fill shared buffers, wait at a barrier, and then use them";
        return WalkResult::advance();
      }
      pipeliner.rewrite();
      return WalkResult::skip();
    });
  }

  Option<int> stages{*this, "stages", llvm::cl::desc("The copies of each buffer"),
                     llvm::cl::init(3)};
};

} // namespace

std::unique_ptr<Pass> createPipelineCopiesPass() { return std::make_unique<PipelineCopies>(); }

} // namespace tiletune
