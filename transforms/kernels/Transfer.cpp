#include "transforms/kernels/Transfer.h"

namespace tiletune::kernels {
namespace {

/// Whether the factors of the other loops are multiples of the width.
bool keepsStep(const Linear &form, unsigned loop, std::int64_t width) {
  return llvm::all_of(llvm::enumerate(form.factors), [&](const auto &factor) {
    return factor.index() == loop || factor.value() % width == 0;
  });
}

/// The bounds of one vector, sorted into those that its lanes pass or fail together, and the rest.
class Guard {
public:
  Guard(Emitter &emit, const Point &point, const Lanes &lanes, const Edges &edges,
        ArrayRef<Bound> own)
      : emit(emit), point(point), lanes(lanes), whole(edges.active) {
    for (const Bound &bound : llvm::concat<const Bound>(edges.bounds, own)) {
      if (splits(bound))
        partial.push_back(&bound);
      else
        whole = emit.both(whole, emit.within(bound.position.at(point), bound.size));
    }
  }

  bool isPartial() const { return !partial.empty(); }
  Value anyLane() const { return whole; }

  Value allLanes() const {
    Sizes box(point.size(), 1);
    box[lanes.loop] = lanes.width;
    Value all = whole;
    for (const Bound *bound : partial)
      all = emit.both(all, boxInside(emit, *bound, point, box));
    return all;
  }

  Value mask() const {
    Value inside = emit.allLanesIf(whole, lanes.width);
    for (const Bound *bound : partial)
      inside = emit.both(inside, emit.lanesWithin(bound->position.at(point),
                                                  bound->position.factors[lanes.loop], bound->size,
                                                  lanes.width));
    return inside;
  }

private:
  bool splits(const Bound &bound) const {
    const std::int64_t factor = bound.position.factors[lanes.loop];
    if (factor == 0 || lanes.width == 1)
      return false;
    return lanes.alignedTo || factor != 1 || bound.size % lanes.width != 0 ||
           bound.position.constant % lanes.width != 0 ||
           !keepsStep(bound.position, lanes.loop, lanes.width);
  }

  Emitter &emit;
  const Point &point;
  const Lanes &lanes;
  Value whole;
  SmallVector<const Bound *> partial;
};

ArrayRef<Bound> ownBounds(const Access &access, const Edges &edges) {
  return edges.interior ? ArrayRef<Bound>() : ArrayRef(access.bounds);
}

bool isPromisedAligned(const Access &access, const Lanes &lanes) {
  return lanes.alignedTo && congruent(access.offset, *lanes.alignedTo, lanes.width);
}

FusedPlace fusedPlaceOf(Emitter &emit, const Access &access, const Point &point, const Lanes &lanes,
                        const Edges &edges) {
  const Guard guard(emit, point, lanes, edges, {});
  FusedPlace place{.width = lanes.width,
                   .condition = guard.isPartial() ? guard.mask() : guard.anyLane()};
  for (const Linear &coordinate : access.coordinates) {
    if (coordinate.factors[lanes.loop] != 0)
      place.along = place.coordinates.size();
    place.coordinates.push_back(coordinate.at(point));
  }
  return place;
}

/// Reads the two aligned vectors that hold the one wanted.
Value readRealigned(Emitter &emit, Access access, const Point &point, Lanes lanes, Edges edges) {
  const std::int64_t off = llvm::mod(access.offset.constant, lanes.width);
  edges.active = Guard(emit, point, lanes, edges, {}).anyLane();
  edges.bounds = {};
  lanes.realigns = false;
  access.offset.constant -= off;
  for (Bound &bound : access.bounds)
    bound.position.constant -= off * bound.position.factors[lanes.loop];
  const Value low = read(emit, access, point, lanes, edges);
  const Value high = read(emit, access, shifted(point, lanes.loop, lanes.width), lanes, edges);
  return emit.slice(low, high, off, lanes.width);
}

Value applyEpilogue(Emitter &emit, const Computation &computation, Value result, const Point &point,
                    const Lanes &lanes, const Edges &edges) {
  const auto argument = [&](unsigned i) {
    const Access &input = computation.epilogueInputs[i];
    return input.source ? read(emit, input, point, lanes, edges) : result;
  };
  mlir::Block *epilogue = computation.epilogue;
  return epilogue ? emit.evaluate(*epilogue, resultOf(*epilogue), lanes.width, argument) : result;
}

} // namespace

Value read(Emitter &emit, const Access &access, const Point &point, const Lanes &lanes,
           const Edges &edges) {
  if (access.fused)
    return access.fused(fusedPlaceOf(emit, access, point, lanes, edges), nullptr);
  if (!mlir::isa<mlir::MemRefType>(access.source.getType()))
    return emit.splat(access.source, lanes.width);
  const std::int64_t stride = lanes.width == 1 ? 1 : access.stride(lanes.loop);
  if (lanes.realigns && stride == 1 && access.offset.constant % lanes.width != 0)
    return readRealigned(emit, access, point, lanes, edges);

  const Guard guard(emit, point, lanes, edges, ownBounds(access, edges));
  const Index offset = access.offset.at(point);
  const auto others = [&]() -> Values {
    return {access.padding ? emit.splat(access.padding, lanes.width)
                           : emit.zeros(access.element, lanes.width)};
  };
  const auto byLane = [&]() -> Values {
    const Value mask = guard.mask();
    return {emit.loadLanes(access.source, offset, stride, mask, others()[0])};
  };
  if (stride == 0 && access.bounds.empty()) {
    const auto one = [&]() -> Values {
      return {emit.splat(emit.load(access.source, {offset}, 1), lanes.width)};
    };
    return emit.choose(guard.anyLane(), one, others)[0];
  }
  if (stride != 1)
    return byLane()[0];
  const auto whole = [&]() -> Values {
    return {emit.load(access.source, {offset}, lanes.width, isPromisedAligned(access, lanes))};
  };
  return emit.choose(guard.allLanes(), whole,
                     [&] { return guard.isPartial() ? byLane() : others(); })[0];
}

void write(Emitter &emit, Value vector, const Access &access, const Point &point,
           const Lanes &lanes, const Edges &edges) {
  if (access.fused) {
    access.fused(fusedPlaceOf(emit, access, point, lanes, edges), vector);
    return;
  }
  const std::int64_t stride = lanes.width == 1 ? 1 : access.stride(lanes.loop);
  const Guard guard(emit, point, lanes, edges, ownBounds(access, edges));
  const Index offset = access.offset.at(point);
  const auto byLane = [&] {
    if (stride != 1 || guard.isPartial())
      emit.storeLanes(vector, access.source, offset, stride, guard.mask());
  };
  if (stride != 1)
    byLane();
  else
    emit.when(
        guard.allLanes(),
        [&] { emit.store(vector, access.source, {offset}, isPromisedAligned(access, lanes)); },
        byLane);
}

Value lanesInside(Emitter &emit, const Point &point, const Lanes &lanes, const Edges &edges) {
  return Guard(emit, point, lanes, edges, {}).mask();
}

Value boxInside(Emitter &emit, ArrayRef<Bound> bounds, const Point &origin,
                ArrayRef<std::int64_t> sizes) {
  Value inside;
  for (const Bound &bound : bounds) {
    std::int64_t below = 0;
    std::int64_t above = 0;
    for (auto [factor, size] : llvm::zip_equal(bound.position.factors, sizes))
      (factor < 0 ? below : above) += factor * (size - 1);
    const std::int64_t room = std::max<std::int64_t>(0, bound.size - (above - below));
    inside =
        emit.both(inside, emit.within(room == 0 ? 0 : bound.position.at(origin) + below, room));
  }
  return inside;
}

std::int64_t alignedWidth(const Access &access, unsigned loop, std::int64_t most, bool realigns) {
  if (access.stride(loop) != 1)
    return access.stride(loop) == 0 ? most : 1;
  std::int64_t width = most;
  while (!keepsStep(access.offset, loop, width) ||
         (access.offset.constant % width != 0 && (!realigns || access.size % width != 0)))
    width /= 2;
  return width;
}

bool congruent(const Linear &a, const Linear &b, std::int64_t width) {
  Linear difference = a;
  difference.add(b, -1);
  return difference.constant % width == 0 &&
         llvm::all_of(difference.factors, [&](std::int64_t factor) { return factor % width == 0; });
}

Value finishedValue(Emitter &emit, const Computation &computation, Value result, const Point &point,
                    const Lanes &lanes, const Edges &edges) {
  const Access &output = computation.output;
  result = applyEpilogue(emit, computation, result, point, lanes, edges);
  return output.fused ? output.fusedValue(fusedPlaceOf(emit, output, point, lanes, edges), result)
                      : result;
}

void finish(Emitter &emit, const Computation &computation, Value result, const Point &point,
            const Lanes &lanes, const Edges &edges) {
  write(emit, applyEpilogue(emit, computation, result, point, lanes, edges), computation.output,
        point, lanes, edges);
}

} // namespace tiletune::kernels
