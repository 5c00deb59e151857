// Emitter's accesses and arithmetic.

#include "transforms/kernels/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::kernels {
namespace {

llvm::MaybeAlign alignmentOf(VectorType type, bool aligned) {
  return llvm::MaybeAlign(aligned ? type.getNumElements() * bytesOf(type.getElementType()) : 0);
}

} // namespace

Value Emitter::load(Value buffer, const Point &position, std::int64_t width, bool aligned) {
  const auto type = VectorType::get(width, getElementTypeOrSelf(buffer));
  return vector::LoadOp::create(builder, builder.getLoc(), type, buffer, emitAll(position),
                                /*nontemporal=*/false, alignmentOf(type, aligned))
      ->getResult(0);
}

void Emitter::store(Value vector, Value buffer, const Point &position, bool aligned) {
  vector::StoreOp::create(builder, builder.getLoc(), vector, buffer, emitAll(position),
                          /*nontemporal=*/false,
                          alignmentOf(cast<VectorType>(vector.getType()), aligned));
}

Value Emitter::loadLanes(Value buffer, const Index &first, std::int64_t stride, Value mask,
                         Value others) {
  const auto type = cast<VectorType>(others.getType());
  const Value start = first.emit(builder);
  if (stride == 1)
    return vector::MaskedLoadOp::create(builder, type, buffer, start, mask, others)->getResult(0);
  return vector::GatherOp::create(builder, type, buffer, start,
                                  ramp(builder.getI64Type(), stride, widthOf(mask)), mask, others)
      ->getResult(0);
}

void Emitter::storeLanes(Value vector, Value buffer, const Index &first, std::int64_t stride,
                         Value mask) {
  const Value start = first.emit(builder);
  if (stride == 1)
    vector::MaskedStoreOp::create(builder, buffer, start, mask, vector);
  else
    vector::ScatterOp::create(builder, Type(), buffer, start,
                              ramp(builder.getI64Type(), stride, widthOf(mask)), mask, vector);
}

Value Emitter::constant(TypedAttr value, std::int64_t width) {
  return arith::ConstantOp::create(
      builder, DenseElementsAttr::get(VectorType::get(width, value.getType()), value));
}

Value Emitter::splat(Value value, std::int64_t width) {
  // A constant may stand in the region of an op that is about to be erased.
  if (TypedAttr known; !isa<VectorType>(value.getType()) && matchPattern(value, m_Constant(&known)))
    return constant(known, width);
  return builder.createOrFold<vector::BroadcastOp>(
      VectorType::get(width, getElementTypeOrSelf(value)), value);
}

Value Emitter::lanesWithin(const Index &first, std::int64_t step, std::int64_t size,
                           std::int64_t width) {
  const Value start = splat(
      builder.createOrFold<arith::IndexCastOp>(builder.getI64Type(), first.emit(builder)), width);
  const Value positions = add(start, ramp(builder.getI64Type(), step, width));
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, positions,
                                             constant(builder.getI64IntegerAttr(size), width));
}

Value Emitter::allLanesIf(Value condition, std::int64_t width) {
  return condition ? splat(condition, width) : constant(builder.getBoolAttr(true), width);
}

Value Emitter::select(Value mask, Value chosen, Value others) {
  return builder.createOrFold<arith::SelectOp>(mask, chosen, others);
}

Value Emitter::slice(Value a, Value b, std::int64_t first, std::int64_t width) {
  return builder.createOrFold<vector::ShuffleOp>(a, b,
                                                 llvm::to_vector(llvm::seq(first, first + width)));
}

/// Interleaving the two halves of the rows rotates the bits of each element's position by one.
Values Emitter::transpose(Values rows) {
  const auto size = static_cast<std::int64_t>(rows.size());
  for (std::int64_t done = 1; done < size; done *= 2) {
    Values next;
    for (std::int64_t i = 0; i < size; ++i) {
      Sizes lanes;
      for (std::int64_t lane = 0; lane < size; ++lane)
        lanes.push_back((i % 2 * size / 2) + (lane / 2) + (lane % 2 * size));
      next.push_back(vector::ShuffleOp::create(builder, rows[i / 2], rows[(i + size) / 2], lanes));
    }
    rows = std::move(next);
  }
  return rows;
}

Value Emitter::multiplyAdd(Value a, Value b, Value sum) {
  if (isa<FloatType>(getElementTypeOrSelf(sum)))
    return vector::FMAOp::create(builder, a, b, sum)->getResult(0);
  return add(arith::MulIOp::create(builder, a, b), sum);
}

Value Emitter::add(Value a, Value b) {
  if (isa<FloatType>(getElementTypeOrSelf(a)))
    return arith::AddFOp::create(builder, a, b);
  return builder.createOrFold<arith::AddIOp>(a, b);
}

Value Emitter::apply(Operation *op, Values operands) {
  return compute(op->getName().getStringRef(), std::move(operands), op->getResult(0).getType(),
                 op->getAttrDictionary());
}

Value Emitter::evaluate(Block &body, Value result, std::int64_t width,
                        Callback<Value(unsigned)> argument) {
  DenseMap<Value, Value> vectors;
  const std::function<Value(Value)> compute = [&](Value scalar) {
    Value vector = vectors.lookup(scalar);
    if (vector)
      return vector;
    Operation *op = scalar.getDefiningOp();
    if (scalar.getParentBlock() != &body || matchPattern(scalar, m_Constant()))
      vector = splat(scalar, width);
    else if (op)
      vector = apply(op, llvm::map_to_vector<6>(op->getOperands(), compute));
    else
      vector = argument(cast<BlockArgument>(scalar).getArgNumber());
    return vectors[scalar] = vector;
  };
  return compute(result);
}

} // namespace tiletune::kernels
