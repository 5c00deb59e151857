#include "transforms/instrument/DataFlow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {
namespace {

/// The views of the workspace are buffers of their own.
mlir::Value bufferOf(mlir::Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>()) {
    if (isa<memref::ViewOp>(view))
      break;
    memref = view.getViewSource();
  }
  return memref;
}

template <typename Effect>
SmallVector<mlir::Value> buffersWith(Operation *op) {
  SmallVector<mlir::Value> buffers;
  for (const mlir::Value operand : op->getOperands())
    if (isa<BaseMemRefType>(operand.getType()) && (isOpaque(op) || hasEffect<Effect>(op, operand)))
      buffers.push_back(bufferOf(operand));
  return buffers;
}

/// Whether `writer`, which comes first, surely overwrites all of `buffer` before `reader` runs.
bool overwrites(Operation *writer, Operation *reader, mlir::Value buffer) {
  auto store = dyn_cast<memref::StoreOp>(writer);
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!store || !type || !type.hasStaticShape())
    return false;
  std::int64_t elements = 1;
  for (Operation *parent = writer->getParentOp(); !parent->isAncestor(reader);
       parent = parent->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(parent);
    if (!loop)
      return false;
    if (llvm::is_contained(store.getIndices(), loop.getInductionVar()))
      elements *= iterationsOf(loop);
  }
  return elements >= type.getNumElements();
}

/// Whether `writer`, which comes later, may write in one iteration what `reader` reads in another.
bool carriesBack(Operation *writer, Operation *reader) {
  auto store = dyn_cast<memref::StoreOp>(writer);
  auto load = dyn_cast<memref::LoadOp>(reader);
  const bool samePlace = store && load && store.getMemRef() == load.getMemRef() &&
                         llvm::equal(store.getIndices(), load.getIndices());
  for (auto loop = writer->getParentOfType<LoopLikeOpInterface>(); loop;
       loop = loop->getParentOfType<LoopLikeOpInterface>()) {
    if (!loop->isAncestor(reader))
      continue;
    const auto moves = [&](mlir::Value variable) {
      return llvm::any_of(store.getIndices(),
                          [&](mlir::Value index) { return isComputedFrom(index, variable); });
    };
    if (!samePlace ||
        llvm::none_of(loop.getLoopInductionVars().value_or(SmallVector<mlir::Value>()), moves))
      return true;
  }
  return false;
}

SmallVector<Operation *> terminatorsOf(Operation *op) {
  SmallVector<Operation *> terminators;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (!block.empty())
        terminators.push_back(&block.back());
  return terminators;
}

std::optional<double> numberIn(Attribute attribute) {
  if (auto elements = dyn_cast_if_present<SplatElementsAttr>(attribute))
    attribute = elements.getSplatValue<Attribute>();
  if (auto number = dyn_cast_if_present<FloatAttr>(attribute))
    return number.getValueAsDouble();
  if (auto number = dyn_cast_if_present<IntegerAttr>(attribute))
    return number.getValue().roundToDouble(/*isSigned=*/number.getValue().getBitWidth() > 1);
  return std::nullopt;
}

} // namespace

bool isComputedFrom(mlir::Value value, mlir::Value source) {
  llvm::SmallSetVector<mlir::Value, 16> seen;
  seen.insert(value);
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (seen[i] == source)
      return true;
    if (Operation *op = seen[i].getDefiningOp())
      op->walk([&](Operation *inner) { seen.insert_range(inner->getOperands()); });
    else if (auto loop = scf::getForInductionVarOwner(seen[i]))
      seen.insert(loop.getLowerBound());
  }
  return false;
}

bool isOpaque(Operation *op) {
  const bool hidesBuffer =
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>) &&
      !isa<ViewLikeOpInterface, memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(op);
  if (hidesBuffer || isa<memref::ExtractAlignedPointerAsIndexOp>(op))
    return true;
  return !isa<MemoryEffectOpInterface>(op) && !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
         !op->hasTrait<OpTrait::IsTerminator>();
}

std::int64_t iterationsOf(Operation *loop) {
  const std::optional<APInt> count = cast<scf::ForOp>(loop).getStaticTripCount();
  return count ? count->getSExtValue() : 0;
}

DataFlow::DataFlow(Block &body, unsigned operandCount) : body(body), operandCount(operandCount) {
  body.walk([&](Operation *op) {
    order[op] = ops.size();
    ops.push_back(op);
    for (const mlir::Value buffer : buffersWith<MemoryEffects::Write>(op))
      writers[buffer].push_back(op);
  });
  for (Operation *op : ops)
    for (const mlir::Value buffer : buffersWith<MemoryEffects::Read>(op))
      findReachingWriters(op, buffer);
  findLiveOps();
  findDataDependence();
}

void DataFlow::findReachingWriters(Operation *reader, mlir::Value buffer) {
  Reaching &found = reaching[reader];
  for (Operation *writer : llvm::reverse(writers[buffer])) {
    const bool comesFirst = order[writer] < order[reader];
    if (comesFirst || carriesBack(writer, reader))
      found.writers.push_back(writer);
    if (comesFirst && overwrites(writer, reader, buffer))
      return;
  }
  if (operandOf(buffer) || buffer.getDefiningOp<memref::GetGlobalOp>())
    found.buffers.push_back(buffer);
}

void DataFlow::findLiveOps() {
  SetVector<Operation *> found;
  for (unsigned i = 0; i < operandCount; ++i)
    found.insert_range(writers.lookup(body.getArgument(i)));
  found.insert_range(llvm::make_filter_range(ops, isOpaque));
  for (std::size_t i = 0; i < found.size(); ++i) {
    Operation *op = found[i];
    const Reaching memory = reaching.lookup(op);
    found.insert_range(memory.writers);
    for (const mlir::Value buffer : memory.buffers)
      if (const std::optional<unsigned> operand = operandOf(buffer))
        readOperands.insert(*operand);
    for (const mlir::Value value : op->getOperands()) {
      if (Operation *definition = value.getDefiningOp())
        found.insert(definition);
      else if (const auto operand = operandOf(value); operand && !isa<ShapedType>(value.getType()))
        readOperands.insert(*operand);
    }
    if (op->getBlock() != &body)
      found.insert(op->getParentOp());
    found.insert_range(terminatorsOf(op));
  }
  llvm::copy_if(ops, std::back_inserter(live), [&](Operation *op) { return found.contains(op); });
}

void DataFlow::findDataDependence() {
  for (const mlir::Value argument : body.getArguments().take_front(operandCount))
    if (!isa<ShapedType, IndexType>(argument.getType()))
      fromData.insert(argument);
  DenseSet<Operation *> dependent;
  const auto isData = [&](mlir::Value value) { return fromData.contains(value); };
  const auto depends = [&](Operation *op) {
    const Reaching memory = reaching.lookup(op);
    auto choice = dyn_cast<scf::IfOp>(op->getParentOp());
    return llvm::any_of(op->getOperands(), isData) ||
           (choice && isData(choice.getCondition()) && !isMemoryEffectFree(op)) ||
           llvm::any_of(memory.buffers, [&](mlir::Value buffer) { return operandOf(buffer); }) ||
           llvm::any_of(memory.writers, [&](Operation *by) { return dependent.contains(by); }) ||
           llvm::any_of(terminatorsOf(op), [&](Operation *end) { return dependent.contains(end); });
  };
  for (std::size_t before = SIZE_MAX;
       std::exchange(before, dependent.size()) != dependent.size();) {
    for (Operation *op : ops) {
      if (!depends(op))
        continue;
      dependent.insert(op);
      fromData.insert_range(op->getResults());
      auto loop = dyn_cast<scf::ForOp>(op);
      const bool countsPlainly = loop && llvm::none_of(op->getOperands().take_front(3), isData);
      for (Region &region : op->getRegions())
        fromData.insert_range(region.getArguments().drop_front(countsPlainly ? 1 : 0));
    }
  }
}

bool DataFlow::isWritten(unsigned operand) const {
  return !writers.lookup(body.getArgument(operand)).empty();
}

std::optional<unsigned> DataFlow::operandOf(mlir::Value value) const {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() != &body || argument.getArgNumber() >= operandCount)
    return std::nullopt;
  return argument.getArgNumber();
}

SmallVector<mlir::Value> DataFlow::sourcesOf(mlir::Value value) const {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (!loop || value == loop.getInductionVar())
      return {};
    return {loop.getTiedLoopResult(argument)};
  }
  Operation *op = value.getDefiningOp();
  const unsigned number = cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getInitArgs()[number], loop.getYieldedValues()[number]};
  if (auto choice = dyn_cast<scf::IfOp>(op))
    return {choice.thenYield().getOperand(number), choice.elseYield().getOperand(number)};
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return {choice.getTrueValue(), choice.getFalseValue()};
  const Reaching memory = reaching.lookup(op);
  SmallVector<mlir::Value> sources = memory.buffers;
  for (Operation *writer : memory.writers)
    for (const mlir::Value stored : writer->getOperands())
      if (stored.getType() == value.getType() &&
          (!isa<memref::StoreOp>(writer) || stored == writer->getOperand(0)))
        sources.push_back(stored);
  return sources;
}

std::optional<double> DataFlow::constantOf(mlir::Value value) const {
  for (int step = 0; step < 16 && !dependsOnData(value); ++step) {
    if (Attribute constant; matchPattern(value, m_Constant(&constant)))
      return numberIn(constant);
    if (auto global = value.getDefiningOp<memref::GetGlobalOp>())
      return numberIn(
          SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(global, global.getNameAttr())
              .getConstantInitValue());
    SmallVector<mlir::Value> sources = sourcesOf(value);
    if (isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::ExtSIOp,
                        arith::IndexCastOp>(value.getDefiningOp()))
      sources = {value.getDefiningOp()->getOperand(0)};
    if (sources.size() != 1)
      break;
    value = sources[0];
  }
  return std::nullopt;
}

bool DataFlow::isNonNegative(mlir::Value value) const {
  DenseSet<mlir::Value> seen;
  return isNonNegative(value, seen);
}

/// `seen` holds the values that are assumed to be so, which settles a cycle by induction.
bool DataFlow::isNonNegative(mlir::Value value, DenseSet<mlir::Value> &seen) const {
  if (!seen.insert(value).second)
    return true;
  const auto holds = [&](mlir::Value other) { return isNonNegative(other, seen); };
  const auto decide = [&] {
    if (const std::optional<double> constant = constantOf(value))
      return *constant >= 0;
    if (const SmallVector<mlir::Value> sources = sourcesOf(value); !sources.empty())
      return llvm::all_of(sources, holds);
    Operation *op = value.getDefiningOp();
    if (isa_and_present<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp>(op))
      return llvm::any_of(op->getOperands(), holds);
    if (isa_and_present<arith::AddFOp, arith::MulFOp, arith::DivFOp, arith::ExtFOp, arith::TruncFOp,
                        arith::MinimumFOp, arith::MinNumFOp>(op))
      return (isa<arith::MulFOp>(op) && op->getOperand(0) == op->getOperand(1)) ||
             llvm::all_of(op->getOperands(), holds);
    return isa_and_present<math::AbsFOp, math::AbsIOp, math::ExpOp, math::Exp2Op, math::SqrtOp,
                           math::RsqrtOp, arith::ExtUIOp, arith::UIToFPOp>(op);
  };
  const bool result = decide();
  if (!result)
    seen.erase(value);
  return result;
}

} // namespace tiletune::inline transforms_instrument
