#include "transforms/kernels/gpu/StagedOperand.h"

#include "transforms/kernels/gpu/Distribute.h"

#include <bit>

namespace tiletune::kernels {
namespace {

/// Whether each loop of `group` goes on where the next one ends, in the offset and in the bounds.
bool walksAsOne(const Access &access, const LoopGroup &group) {
  const auto continues = [&](const Linear &form) {
    return llvm::all_of(llvm::seq<std::size_t>(1, group.loops.size()), [&](std::size_t i) {
      return form.factors[group.loops[i - 1]] == form.factors[group.loops[i]] * group.extents[i];
    });
  };
  return continues(access.offset) && llvm::all_of(access.coordinates, continues) &&
         llvm::all_of(access.bounds, [&](const Bound &bound) { return continues(bound.position); });
}

} // namespace

StagedOperand::StagedOperand(Emitter &emit, const Access &access, const Axis &side,
                             const Axis &depth, std::int64_t vectorBits)
    : emit(emit), access(access), alongK(access.stride(side.group->loops.back()) != 1),
      axes{alongK ? side : depth, alongK ? depth : side} {
  const auto most = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(vectorBits / 8, bytesOf(access.element), 16) /
      bytesOf(access.element)));
  lanes.loop = axes[1].group->loops.back();
  lanes.width = alignedWidth(access, lanes.loop,
                             std::gcd(most, std::gcd(axes[1].tile, axes[1].group->extents.back())));
  buffer = emit.inSharedMemory({axes[0].tile, axes[1].tile}, access.element);
}

void StagedOperand::copy(const Point &batch, const Index &first, const Index &depth,
                         const Index &thread, std::int64_t threads) const {
  const Point origin = alongK ? Point{first, depth} : Point{depth, first};
  const auto positionOf = [&](const WorkItem &item) {
    return Point{item.position[0], item.position[1] * lanes.width};
  };
  distribute(emit, thread, threads, {axes[0].tile, axes[1].tile / lanes.width}, 16,
             [&](ArrayRef<WorkItem> items) {
               Values vectors;
               for (const WorkItem &item : items)
                 vectors.push_back(fetch(batch, origin, positionOf(item), item.active));
               for (std::size_t i = 0; i < items.size(); ++i)
                 emit.when(items[i].active,
                           [&] { emit.store(vectors[i], buffer, positionOf(items[i])); });
             });
}

/// Splitting an index among a group's loops takes divisions, which for k recur in each iteration.
/// A convolution's filter needs none. Its input needs them only for the tile's start, which is the
/// same for the whole block, if the tile divides the channels.
Point StagedOperand::locate(Point point, const Axis &axis, const Index &start,
                            const Index &offset) const {
  const LoopGroup &group = *axis.group;
  if (walksAsOne(access, group))
    return shifted(std::move(point), group.loops.back(), start + offset);
  if (group.extents.back() % axis.tile == 0)
    return shifted(group.at(std::move(point), start), group.loops.back(), offset);
  return group.at(std::move(point), start + offset);
}

Value StagedOperand::fetch(Point point, const Point &origin, const Point &position,
                           Value active) const {
  Edges edges{.active = active};
  for (auto [axis, start, offset] : llvm::zip_equal(axes, origin, position)) {
    point = locate(point, axis, start, offset);
    if (axis.overhangs)
      edges.active = emit.both(edges.active, emit.within(start + offset, axis.group->size()));
  }
  return read(emit, access, point, lanes, edges);
}

} // namespace tiletune::kernels
