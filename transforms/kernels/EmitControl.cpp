// Emitter's conditions, loops and buffers.

#include "transforms/kernels/Emitter.h"
#include "transforms/support/Attributes.h"

#include "llvm/Support/SaveAndRestore.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tiletune::kernels {
namespace {

bool isTrue(Value condition) { return !condition || matchPattern(condition, m_One()); }
bool isFalse(Value condition) { return condition && matchPattern(condition, m_Zero()); }

/// Lowering hands the annotation on to the loop's branch, and PTX gets `.pragma "nounroll"`.
void forbidUnrolling(Operation *loop) {
  MLIRContext *context = loop->getContext();
  const auto never =
      LLVM::LoopUnrollAttr::get(context, BoolAttr::get(context, true), {}, {}, {}, {}, {}, {});
  loop->setAttr("loop_annotation",
                LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, never, {}, {}, {}, {}, {}, {},
                                              {}, {}, {}, {}, {}));
}

} // namespace

Value Emitter::within(const Index &position, const Index &size) {
  Values sides = emitAll({position, size});
  if (comparesIn32Bits)
    for (Value &side : sides)
      side = builder.createOrFold<arith::IndexCastOp>(builder.getI32Type(), side);
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, sides[0], sides[1]);
}

Index Emitter::pick(Value condition, const Index &chosen, const Index &other) {
  const Values options = emitAll({chosen, other});
  return {builder, select(condition, options[0], options[1])};
}

Value Emitter::both(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return builder.createOrFold<arith::AndIOp>(a, b);
}

Values Emitter::loop(const Index &begin, const Index &end, std::int64_t step, const Values &initial,
                     Callback<Values(Index, Values)> body) {
  const Block *outside = builder.getBlock();
  return unrollableLoop(begin, end, step, initial, [&](Index index, Values carried) {
    // A single iteration is emitted in place, without a loop.
    if (inGrid && builder.getBlock() != outside)
      forbidUnrolling(builder.getBlock()->getParentOp());
    return body(index, std::move(carried));
  });
}

Values Emitter::unrollableLoop(const Index &begin, const Index &end, std::int64_t step,
                               const Values &initial, Callback<Values(Index, Values)> body) {
  const std::optional<std::int64_t> first = begin.known();
  if (const std::optional<std::int64_t> last = end.known(); first && last && *last - *first <= step)
    return *last <= *first ? initial : body(begin, initial);
  const Values bounds = emitAll({begin, end, step});
  auto op = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], initial,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(op.getBody());
  scf::YieldOp::create(builder, body({builder, op.getInductionVar()},
                                     llvm::to_vector_of<Value>(op.getRegionIterArgs())));
  return op.getResults();
}

void Emitter::loop(const Index &begin, const Index &end, std::int64_t step,
                   Callback<void(Index)> body) {
  loop(begin, end, step, {}, [&](Index index, const Values &) {
    body(index);
    return Values();
  });
}

void Emitter::parallel(Level level, ArrayRef<std::int64_t> counts,
                       Callback<void(const Point &)> body) {
  MLIRContext *context = builder.getContext();
  // A GPU has ten linear mappings, so the counts of 1 are left out.
  Sizes kept;
  llvm::copy_if(counts, std::back_inserter(kept), [](std::int64_t count) { return count > 1; });
  if (kept.empty() || kept.size() > 10)
    kept = {llvm::product_of(counts)};
  SmallVector<Attribute> mapping;
  for (std::size_t i = kept.size(); level != Level::Cores && i-- > 0;) {
    const auto id =
        static_cast<gpu::MappingId>(static_cast<std::size_t>(gpu::MappingId::LinearDim0) + i);
    mapping.push_back(level == Level::Blocks ? Attribute(gpu::GPUBlockMappingAttr::get(context, id))
                                             : gpu::GPUThreadMappingAttr::get(context, id));
  }
  auto op = scf::ForallOp::create(builder, getAsIndexOpFoldResult(context, kept), ValueRange(),
                                  mapping.empty() ? std::nullopt
                                                  : std::optional(builder.getArrayAttr(mapping)));
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  Point point(counts.size());
  for (unsigned i = 0, next = 0; kept.size() > 1 && i < counts.size(); ++i)
    if (counts[i] > 1)
      point[i] = Index(builder, op.getInductionVar(next++));
  if (kept.size() == 1 && kept[0] > 1)
    point = split({builder, op.getInductionVar(0)}, counts);
  body(point);
}

void Emitter::grid(ArrayRef<std::int64_t> counts, std::int64_t blocksPerSm,
                   Callback<void(const Point &)> body, std::int64_t clusterSize) {
  const llvm::SaveAndRestore inside(inGrid, true);
  parallel(Level::Blocks, counts, [&](const Point &block) {
    for (const auto &[name, blocks] :
         {std::pair(blocksPerSmAttribute, blocksPerSm), {clusterSizeAttribute, clusterSize}})
      if (blocks > 1)
        builder.getBlock()->getParentOp()->setAttr(
            name, builder.getI32IntegerAttr(static_cast<int>(blocks)));
    body(block);
  });
}

Values Emitter::choose(Value condition, Callback<Values()> then, Callback<Values()> otherwise) {
  if (isTrue(condition) || isFalse(condition))
    return isTrue(condition) ? then() : otherwise();
  const auto yielding = [&](Callback<Values()> branch) {
    return [this, branch](OpBuilder &, Location) { scf::YieldOp::create(builder, branch()); };
  };
  return scf::IfOp::create(builder, condition, yielding(then), yielding(otherwise)).getResults();
}

void Emitter::when(Value condition, Callback<void()> then, Callback<void()> otherwise) {
  const auto withoutValues = [](Callback<void()> branch) {
    return [branch] {
      branch();
      return Values();
    };
  };
  choose(condition, withoutValues(then), withoutValues(otherwise));
}

void Emitter::whenPreparing(Callback<void()> body) {
  auto region = scf::ExecuteRegionOp::create(builder, TypeRange(), /*no_inline=*/true);
  region->setAttr(prepareAttribute, builder.getUnitAttr());
  const OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&region.getRegion());
  body();
  scf::YieldOp::create(builder);
}

Value Emitter::onStack(std::int64_t size, Type element) {
  return memref::AllocaOp::create(builder, MemRefType::get({size}, element));
}

Value Emitter::inWorkspace(std::int64_t size, Type element) {
  return memref::AllocOp::create(builder, MemRefType::get({size}, element));
}

Value Emitter::inSharedMemory(ArrayRef<std::int64_t> shape, Type element) {
  const Attribute space = builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup);
  return memref::AllocOp::create(builder, MemRefType::get(shape, element, AffineMap(), space))
      ->getResult(0);
}

void Emitter::prefetch(Value buffer, const Index &position, bool soon) {
  memref::PrefetchOp::create(builder, buffer, position.emit(builder), /*isWrite=*/false,
                             /*localityHint=*/soon ? 3 : 2, /*isDataCache=*/true);
}

void Emitter::barrier() { gpu::BarrierOp::create(builder); }

Values Emitter::emitAll(const Point &point) {
  return llvm::map_to_vector<6>(point, [&](const Index &index) { return index.emit(builder); });
}

} // namespace tiletune::kernels
