// Frame's loads and stores. A boolean takes a byte in memory.

#include "transforms/kernels/Frame.h"

#include "mlir/IR/TypeUtilities.h"

namespace tiletune::kernels {
namespace {

/// Up to this stride, a CPU loads the whole span and picks the lanes, which beats a gather.
constexpr std::int64_t maxSpannedStride = 4;

Type offsetTypeFor(Value buffer) {
  const std::int64_t size = mlir::cast<mlir::MemRefType>(buffer.getType()).getNumElements();
  return mlir::IntegerType::get(buffer.getContext(), llvm::isInt<29>(size) ? 32 : 64);
}

} // namespace

Value Frame::loadLanes(Value buffer, const Position &position, Value lanesOn) {
  const Type element = mlir::getElementTypeOrSelf(buffer);
  const std::int64_t stride = position.stride;
  const std::int64_t gap = std::abs(stride);
  if (!position.offsets && stride == 1)
    return lanesOn ? emit.loadLanes(buffer, position.first, 1, lanesOn, emit.zeros(element, lanes))
                   : emit.load(buffer, {position.first}, lanes);
  if (!lanesOn)
    lanesOn = emit.firstLanes(lanes, lanes);
  if (position.offsets || gap == 0 || gap > maxSpannedStride || environment.isGpu) {
    Position relative = position;
    relative.first = 0;
    return emit.gather(buffer, position.first, inLanes(relative, offsetTypeFor(buffer)), lanesOn);
  }
  const auto span = static_cast<std::int64_t>(llvm::PowerOf2Ceil(lanes * gap));
  const std::int64_t start = std::min<std::int64_t>(0, (lanes - 1) * stride);
  Sizes places;
  Sizes owners(span, lanes);
  for (std::int64_t lane = 0; lane < lanes; ++lane) {
    places.push_back((lane * stride) - start);
    owners[places.back()] = lane;
  }
  const Value all = emit.loadLanes(buffer, position.first + start, 1,
                                   emit.shuffle(lanesOn, emit.firstLanes(0, lanes), owners),
                                   emit.zeros(element, span));
  return emit.shuffle(all, all, places);
}

Value Frame::load(Expr node) {
  Value condition = active;
  Value lanesOn;
  for (Exprs guards = {node->operands[1]}; !guards.empty();) {
    Expr guard = guards.pop_back_val();
    if (guard->is("arith.andi")) {
      llvm::append_range(guards, guard->operands);
      continue;
    }
    const Value passes = valueOf(guard);
    if (knownTruth(passes) == false)
      return emit.scalarOf(emit.zeros(node->type, 1));
    Value &all = isVector(passes) ? lanesOn : condition;
    all = knownTruth(passes) ? all : emit.both(all, passes);
  }
  const Position position = positionOf(node->operands[0]);
  const Value buffer = emit.asBytes(bufferOf(node->source));
  const bool isOne = position.isUniform() && !lanesOn;
  const auto fetch = [&]() -> Values {
    return {isOne ? emit.load(buffer, {position.first}, 1)
                  : loadLanes(buffer, position, emit.both(lanesOn, mask))};
  };
  const auto skip = [&]() -> Values {
    return {emit.zeros(mlir::getElementTypeOrSelf(buffer), isOne ? 1 : lanes)};
  };
  return emit.convert(emit.choose(condition, fetch, skip)[0], node->type);
}

void Frame::write(const Store &store, Value value) {
  const Position position = positionOf(store.offset);
  const Value buffer = emit.asBytes(bufferOf(store.target));
  value = emit.convert(emit.splat(value, position.isUniform() ? 1 : lanes),
                       mlir::getElementTypeOrSelf(buffer));
  emit.when(active, [&] {
    const bool isContiguous = position.stride == 1 && !position.offsets;
    if (position.isUniform() || (isContiguous && (!mask || store.isPadded))) {
      emit.store(value, buffer, {position.first});
    } else if (isContiguous) {
      emit.storeLanes(value, buffer, position.first, 1, mask);
    } else {
      Position relative = position;
      relative.first = 0;
      emit.scatter(value, buffer, position.first, inLanes(relative, offsetTypeFor(buffer)),
                   mask ? mask : emit.firstLanes(lanes, lanes));
    }
  });
}

void Frame::prefetch(Value source, Expr offset, std::int64_t distance) {
  const Position position = positionOf(offset);
  if (position.offsets || position.stride < 1 || position.stride > maxSpannedStride)
    return;
  const Value buffer = emit.asBytes(bufferOf(source));
  const std::int64_t perLine = lineBytes / bytesOf(mlir::getElementTypeOrSelf(buffer));
  for (std::int64_t i = 0; i < lanes * position.stride; i += perLine)
    emit.prefetch(buffer, position.first + distance + i);
}

void storeAll(Frame &frame, ArrayRef<Store> stores) {
  for (const Store &store : stores)
    frame.valueOf(store.value);
  for (const Store &store : stores)
    frame.store(store);
}

} // namespace tiletune::kernels
