#include "transforms/kernels/Describe.h"

#include "transforms/support/FlatLayout.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::kernels {
namespace {

using Forms = SmallVector<Linear>;

ArrayRef<std::int64_t> shapeOf(Value value) {
  auto shaped = dyn_cast<ShapedType>(value.getType());
  return shaped ? shaped.getShape() : ArrayRef<std::int64_t>();
}

llvm::Error checkOperands(Operation *op) {
  for (const Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                            llvm::to_vector(op->getResultTypes()))) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (!shaped)
      continue;
    if (!shaped.hasStaticShape() || shaped.getNumElements() == 0 || isa<VectorType>(type))
      return refuse("its operands need static shapes that are not empty");
    const Type element = shaped.getElementType();
    if (!element.isIntOrFloat() ||
        !llvm::is_contained({8U, 16U, 32U, 64U}, element.getIntOrFloatBitWidth()))
      return refuse("its elements must be integers or floats of 8, 16, 32 or 64 bits");
    if (auto buffer = dyn_cast<MemRefType>(type);
        buffer && (!flatLayoutOf(buffer) || buffer.getMemorySpace()))
      return refuse("its memrefs need constant offsets and positive strides, and no memory space");
  }
  return llvm::Error::success();
}

bool isLinear(AffineMap map) {
  const auto divides = [](AffineExpr part) {
    return isa<AffineBinaryOpExpr>(part) && part.getKind() != AffineExprKind::Add &&
                   part.getKind() != AffineExprKind::Mul
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return map.getNumSymbols() == 0 && llvm::none_of(map.getResults(), [&](AffineExpr result) {
           return !result.isPureAffine() || result.walk(divides).wasInterrupted();
         });
}

llvm::Error checkStructured(linalg::LinalgOp op) {
  if (op.getNumDpsInits() != 1)
    return refuse("it must have one output");
  if (!llvm::all_of(op.getIndexingMapsArray(), isLinear) ||
      !op.getIndexingMapsArray().back().isProjectedPermutation())
    return refuse("its indexing maps may only add and scale, and the output's only permute");
  for (Operation &scalar : op.getBlock()->without_terminator())
    if (!isa<arith::ConstantOp>(scalar) &&
        (!OpTrait::hasElementwiseMappableTraits(&scalar) || scalar.getNumResults() != 1))
      return refuse("its body has " + scalar.getName().getStringRef() +
                    ", which does not apply to vectors");
  return checkOperands(op);
}

/// The results of a linear `map`. A loop of one iteration gets no factor, so that it never seems to
/// be contiguous or misaligned.
Forms formsOf(AffineMap map, ArrayRef<std::int64_t> extents) {
  const auto at = [&](const Sizes &point) { return map.compose(point); };
  const auto origin = at(Sizes(extents.size(), 0));
  Forms forms;
  for (const std::int64_t constant : origin)
    forms.push_back({Sizes(extents.size(), 0), constant});
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    Sizes point(extents.size(), 0);
    point[loop] = extent > 1 ? 1 : 0;
    for (auto [form, value] : llvm::zip_equal(forms, at(point)))
      form.factors[loop] = value - form.constant;
  }
  return forms;
}

/// An access to `source` at `indices`, with a bound for each of them that can leave `shape`.
Access accessAt(Value source, const Forms &indices, ArrayRef<std::int64_t> extents) {
  const FlatLayout layout = flatLayoutOf(source.getType()).value_or(FlatLayout());
  Access access{
      source, getElementTypeOrSelf(source), layout.size, {Sizes(extents.size(), 0), layout.offset}};
  for (auto [index, size, stride] :
       llvm::reverse(llvm::zip_equal(indices, shapeOf(source), layout.strides))) {
    access.offset.add(index, stride);
    std::int64_t least = index.constant;
    std::int64_t most = index.constant;
    for (auto [factor, extent] : llvm::zip_equal(index.factors, extents))
      (factor < 0 ? least : most) += factor * (extent - 1);
    if (least < 0 || most >= size)
      access.bounds.push_back({index, size});
  }
  return access;
}

bool isZero(Value value) {
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

bool isPlain(tensor::PadOp pad) {
  return pad.getLow().empty() && pad.getHigh().empty() && pad.getConstantPaddingValue() &&
         pad.getSourceType().hasStaticShape() && pad.getSourceType().getNumElements() > 0;
}

Access accessUnder(tensor::PadOp pad, Forms indices, ArrayRef<std::int64_t> extents) {
  for (auto [index, low] : llvm::zip_equal(indices, pad.getStaticLow()))
    index.constant -= low;
  Access access = accessAt(pad.getSource(), indices, extents);
  access.padding = pad.getConstantPaddingValue();
  return access;
}

Access describeInput(Value source, const Forms &indices, ArrayRef<std::int64_t> extents,
                     Fusion::Pads pads) {
  auto pad = source.getDefiningOp<tensor::PadOp>();
  if (pad && isPlain(pad) &&
      (pads == Fusion::Pads::All ||
       (pads == Fusion::Pads::OfZeros && isZero(pad.getConstantPaddingValue()))))
    return accessUnder(pad, indices, extents);
  return accessAt(source, indices, extents);
}

void fuseConsumer(linalg::LinalgOp op, Described &described) {
  if (op->getNumResults() != 1 || !op->getResult(0).hasOneUse())
    return;
  OpOperand &use = *op->getResult(0).use_begin();
  auto consumer = dyn_cast<linalg::LinalgOp>(use.getOwner());
  if (!consumer || consumer->getBlock() != op->getBlock() ||
      llvm::errorToBool(checkStructured(consumer)) || consumer.getNumReductionLoops() > 0 ||
      !consumer.hasPureTensorSemantics() || !consumer.isDpsInput(&use) ||
      consumer.payloadUsesValueFromOperand(consumer.getDpsInitOperand(0)) ||
      !consumer.getMatchingIndexingMap(&use).isPermutation() ||
      !consumer.getIndexingMapsArray().back().isPermutation())
    return;
  Computation &computation = described.computation;
  const AffineMap toConsumer = inversePermutation(consumer.getMatchingIndexingMap(&use))
                                   .compose(op.getIndexingMapsArray().back());
  for (OpOperand &operand : consumer->getOpOperands()) {
    const AffineMap map = consumer.getMatchingIndexingMap(&operand).compose(toConsumer);
    computation.epilogueInputs.push_back(
        accessAt(operand.get(), formsOf(map, computation.extents), computation.extents));
  }
  computation.epilogueInputs[use.getOperandNumber()].source = nullptr;
  computation.output = computation.epilogueInputs.pop_back_val();
  computation.epilogue = consumer.getBlock();
  described.last = consumer;
}

llvm::Expected<Described> describeStructured(linalg::LinalgOp op, Fusion fusion) {
  if (llvm::Error error = checkStructured(op))
    return error;
  Described described{.last = op};
  Computation &computation = described.computation;
  const Sizes extents(op.getStaticLoopRanges());
  computation.extents = extents;
  for (const utils::IteratorType iterator : op.getIteratorTypesArray())
    computation.reduces.push_back(iterator == utils::IteratorType::reduction);
  for (OpOperand *input : op.getDpsInputOperands())
    computation.inputs.push_back(describeInput(
        input->get(), formsOf(op.getMatchingIndexingMap(input), extents), extents, fusion.pads));
  const Forms indices = formsOf(op.getIndexingMapsArray().back(), extents);
  computation.initial = computation.output = accessAt(op.getDpsInits()[0], indices, extents);
  if (auto fill = op.getDpsInits()[0].getDefiningOp<linalg::FillOp>();
      fill && fill.value().getType() == computation.output.element) {
    computation.initial = accessAt(fill.value(), {}, extents);
    computation.output.source = fill.output();
  }
  computation.body = op.getBlock();
  if (fusion.consumer)
    fuseConsumer(op, described);
  return described;
}

/// A copy over the elements of `dense`, whose accesses are still to be set.
Described copyOver(Operation *op, Value dense, Forms &indices) {
  Described described{.last = op};
  Computation &computation = described.computation;
  computation.extents.assign(shapeOf(dense));
  computation.reduces.assign(computation.rank(), false);
  indices = formsOf(AffineMap::getMultiDimIdentityMap(computation.rank(), op->getContext()),
                    computation.extents);
  computation.output = accessAt(dense, indices, computation.extents);
  return described;
}

llvm::Expected<Described> describePad(tensor::PadOp pad) {
  if (!isPlain(pad))
    return refuse("its amounts must be constants, and its value the same everywhere");
  Forms indices;
  Described described = copyOver(pad, pad.getResult(), indices);
  Computation &computation = described.computation;
  computation.inputs = {accessUnder(pad, indices, computation.extents)};
  computation.output.source = nullptr;
  computation.initial = computation.output;
  return described;
}

/// The loops are those of the packed operand.
template <typename Op>
Described describePack(Op op, Value packed, Value plain, Value padding) {
  Forms loops;
  Described described = copyOver(op, packed, loops);
  Computation &computation = described.computation;
  const std::size_t rank = shapeOf(plain).size();
  Forms indices(rank);
  for (std::size_t i = 0; i < rank; ++i)
    indices[op.getOuterDimsPerm().empty() ? i : op.getOuterDimsPerm()[i]] = loops[i];
  for (auto [i, dimension] : llvm::enumerate(op.getInnerDimsPos())) {
    Linear index = loops[rank + i];
    index.add(indices[dimension], computation.extents[rank + i]);
    indices[dimension] = index;
  }
  computation.inputs = {accessAt(plain, indices, computation.extents)};
  computation.inputs[0].padding = padding;
  if (plain == op.getDest())
    std::swap(computation.inputs[0], computation.output);
  computation.initial = computation.output;
  return described;
}

} // namespace

llvm::Expected<Described> describe(Operation *target, Fusion fusion) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(target))
    return describeStructured(structured, fusion);
  if (llvm::Error error = checkOperands(target))
    return error;
  if (auto pad = dyn_cast<tensor::PadOp>(target))
    return describePad(pad);
  if (auto pack = dyn_cast<linalg::PackOp>(target))
    return describePack(pack, pack.getDest(), pack.getSource(), pack.getPaddingValue());
  if (auto unpack = dyn_cast<linalg::UnPackOp>(target))
    return describePack(unpack, unpack.getSource(), unpack.getDest(), nullptr);
  return refuse("it is no structured op, pad, pack or unpack");
}

} // namespace tiletune::kernels
