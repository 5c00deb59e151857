// A loop that fills shared buffers and then computes from them waits for memory in every iteration.
// With several stages of each buffer, the iterations ahead are filled while this one computes.

#include "transforms/passes/AsyncCopies.h"
#include "transforms/passes/Passes.h"
#include "transforms/passes/SharedBuffers.h"
#include "transforms/passes/Views.h"
#include "transforms/support/Attributes.h"
#include "transforms/support/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

using kernels::Index;
using kernels::Values;

class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, int stages)
      : loop(loop), body(*loop.getBody()), stages(stages), builder(loop.getLoc(), loop) {}

  /// Whether the loop has the form: fill, barrier, use.
  bool match() {
    const std::optional<APInt> count = loop.getStaticTripCount();
    const std::optional<APInt> stride = loop.getConstantStep();
    if (!count || !count->isIntN(31) || !stride || !loop.getInductionVar().getType().isIndex() ||
        !findBuffers())
      return false;
    iterations = count->getSExtValue();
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

  /// The iterations that have another to fill ahead get a loop of their own. So no branch surrounds
  /// the copies, and ptxas can spread them among the arithmetic.
  void rewrite() {
    for (SharedBuffer &buffer : buffers)
      addStages(buffer, stages);
    Operation *last = body.getTerminator()->getPrevNode();
    // An outer loop may bring warps back here while others still read the last stage.
    if (!isa<gpu::BarrierOp>(last))
      gpu::BarrierOp::create(builder);
    else if (!writesElsewhere)
      last->moveAfter(loop);
    for (int first = 0; first + 1 < stages; ++first) {
      if (first < iterations)
        fill(first, first);
      token = isAsynchronous ? commitCopies(builder) : nullptr;
    }
    const std::int64_t filling = std::max<std::int64_t>(0, iterations - (stages - 1));
    Values carried(loop.getInitArgs());
    carried.append({counter(0), counter(stages - 1)});
    carried = emitLoop(0, filling, carried, /*fillsAhead=*/true);
    carried = emitLoop(filling, iterations, carried, /*fillsAhead=*/false);
    loop->replaceAllUsesWith(ArrayRef(carried).drop_back(2));
    loop.erase();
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

  /// Adds `op`, and what it needs from this iteration, to `slice`. Fails on a value that the last
  /// iteration computed.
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

  /// Counters have 32 bits, which a GPU adds and compares in one instruction.
  Value counter(std::int64_t value) { return arith::ConstantIntOp::create(builder, value, 32); }
  Index indexOf(Value count) {
    return {builder, arith::IndexCastUIOp::create(builder, builder.getIndexType(), count)};
  }

  IRMapping mappingFor(const Index &iteration) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(),
                (Index(builder, loop.getLowerBound()) + (iteration * step)).emit(builder));
    return mapping;
  }

  /// After the loop's own values, `initial` has the stage to read and the stage to fill.
  Values emitLoop(std::int64_t begin, std::int64_t end, const Values &initial, bool fillsAhead) {
    if (begin == end)
      return initial;
    const Values bounds = {counter(begin), counter(end), counter(1)};
    auto emitted = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], initial,
                                      [](OpBuilder &, Location, Value, ValueRange) {});
    emitted->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
    const OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(emitted.getBody());
    const ValueRange carried = emitted.getRegionIterArgs();
    const Value read = carried[carried.size() - 2];
    Values results = emitIteration(indexOf(emitted.getInductionVar()), carried.drop_back(2),
                                   indexOf(read), fillsAhead ? carried.back() : nullptr);
    const Value wraps =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, read, counter(stages - 1));
    const Value next = arith::AddIOp::create(builder, read, counter(1));
    results.append({arith::SelectOp::create(builder, wraps, counter(0), next), read});
    scf::YieldOp::create(builder, results);
    return emitted.getResults();
  }

  /// Uses `stage`, and fills `freeStage` unless that is null. Returns what the loop's body yields.
  Values emitIteration(const Index &iteration, ValueRange carried, const Index &stage,
                       Value freeStage) {
    if (isAsynchronous)
      awaitCopies(builder, token, stages - 2);
    // This barrier also keeps the fill below from overwriting what the last iteration is reading.
    gpu::BarrierOp::create(builder);
    IRMapping copies = mappingFor(iteration);
    copies.map(loop.getRegionIterArgs(), carried);
    const Value stageIndex = stage.emit(builder);
    const Operation *place = placeOfFill();
    for (Operation &op : body) {
      if (&op == place && freeStage)
        fill(iteration + (stages - 1), indexOf(freeStage));
      if (&op == place && isAsynchronous)
        commitCopies(builder);
      if (!fills.contains(&op) && !llvm::is_contained(barriers, &op) && &op != body.getTerminator())
        builder.clone(op, copies);
    }
    for (const SharedBuffer &buffer : buffers)
      for (const SharedAccess &access : buffer.accesses)
        if (!access.writes)
          copyOf(access, copies).index(0).set(stageIndex);
    return llvm::map_to_vector<6>(loop.getYieldedValues(),
                                  [&](Value value) { return copies.lookupOrDefault(value); });
  }

  /// The op before which the fill goes. The tensor cores wait for the first fragments, and nothing
  /// waits for the fill yet, so a leading run of ldmatrix stays ahead of it.
  Operation *placeOfFill() const {
    Operation *op = firstUse;
    while (isa<nvgpu::LdMatrixOp, vector::ExtractOp>(op) ||
           (op->getNumResults() == 1 && op->getResult(0).getType().isIndex() && isPure(op)))
      op = op->getNextNode();
    return op;
  }

  static SharedAccess copyOf(SharedAccess access, const IRMapping &copies) {
    access.buffer = &copies.lookup(access.op())->getOpOperand(access.buffer->getOperandNumber());
    return access;
  }

  /// Emits the filling of `stage` for `iteration`, counted from 0.
  void fill(const Index &iteration, const Index &stage) {
    IRMapping copies = mappingFor(iteration);
    const Value stageIndex = stage.emit(builder);
    for (Operation &op : body)
      if (slice.contains(&op))
        builder.clone(op, copies);
    for (SharedBuffer &buffer : buffers) {
      for (const SharedAccess &access : buffer.accesses) {
        if (!access.writes)
          continue;
        const SharedAccess copy = copyOf(access, copies);
        copy.index(0).set(stageIndex);
        if (isAsynchronous)
          makeCopyAsynchronous(copy.op(), buffer.source);
      }
    }
  }

  scf::ForOp loop;
  Block &body;
  int stages;
  ImplicitLocOpBuilder builder;
  bool isAsynchronous = !loop->getParentOfType<ModuleOp>()->hasAttr(beforeAmpereAttribute);
  Value token; ///< Of a group of asynchronous copies, which the wait needs as an operand.
  std::int64_t iterations = 0;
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
    return "Fill shared buffers some iterations ahead of their use";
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
      auto launch = loop->getParentOfType<gpu::LaunchOp>();
      const auto own = launch ? launch->getAttrOfType<IntegerAttr>(stagesAttribute) : nullptr;
      const int count = own ? static_cast<int>(own.getInt()) : stages.getValue();
      if (count == 1 || !launch || llvm::none_of(*loop.getBody(), waits))
        return WalkResult::advance();
      Pipeliner pipeliner(loop, count);
      if (!pipeliner.match()) {
        // A fused contraction asks for stages whatever its prologue is.
        if (!own)
          emitWarning(loop.getLoc())
              << "a loop is not pipelined: it must have constant bounds, and "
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

} // namespace tiletune::inline transforms_passes
