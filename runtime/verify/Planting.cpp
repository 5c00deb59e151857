#include "runtime/verify/Planting.h"

#include <algorithm>
#include <bit>
#include <random>
#include <ranges>

namespace tiletune::inline runtime_verify {
namespace {

struct Axis {
  std::int64_t extent = 1;
  std::int64_t stride = 1;
};

/// Both lists have their fastest axis first.
struct Layout {
  std::vector<Axis> reduced;
  std::vector<Axis> kept;
};

std::int64_t sizeOf(const std::vector<Axis> &axes) {
  std::int64_t size = 1;
  for (const Axis &axis : axes)
    size *= axis.extent;
  return size;
}

std::int64_t offsetOf(const std::vector<Axis> &axes, std::int64_t position) {
  std::int64_t offset = 0;
  for (const Axis &axis : axes) {
    offset += position % axis.extent * axis.stride;
    position /= axis.extent;
  }
  return offset;
}

/// Sets of axes of the right size, or else runs of elements, as after a reshape, or else the start
/// of a longer axis, as in a slice.
std::vector<Layout> layoutsOf(std::int64_t total, const std::vector<std::int64_t> &shape) {
  constexpr std::size_t mostAxes = 10;
  std::vector<Axis> axes;
  for (const std::int64_t extent : std::views::reverse(shape))
    if (extent > 1)
      axes.push_back({extent, sizeOf(axes)});
  if (total < 2 || axes.size() > mostAxes)
    return {};
  const auto split = [&](std::size_t set) {
    Layout layout;
    for (std::size_t i = 0; i < axes.size(); ++i)
      ((set >> i & 1U) != 0 ? layout.reduced : layout.kept).push_back(axes[i]);
    return layout;
  };
  std::vector<Layout> layouts;
  for (std::size_t set = 1; set < std::size_t{1} << axes.size(); ++set)
    if (sizeOf(split(set).reduced) == total)
      layouts.push_back(split(set));
  if (!layouts.empty())
    return layouts;
  if (sizeOf(axes) % total == 0)
    layouts.push_back({{{total, 1}}, {{sizeOf(axes) / total, total}}});
  for (std::size_t i = 0; i < axes.size(); ++i)
    if (axes[i].extent > total)
      layouts.push_back(split(std::size_t{1} << i));
  return layouts;
}

} // namespace

std::vector<std::int64_t> edgesOf(std::int64_t extent) {
  std::vector<std::int64_t> edges;
  const auto add = [&](std::int64_t position) {
    if (position >= 0 && position < extent && std::ranges::count(edges, position) == 0)
      edges.push_back(position);
  };
  const auto addBothSides = [&](std::int64_t boundary) {
    add(boundary - 1);
    add(boundary);
  };
  add(extent - 1);
  add(0);
  // Each of these boundaries ends a tile of any size that divides it.
  for (const std::int64_t factor : {1, 15, 3, 5, 7})
    addBothSides(factor * static_cast<std::int64_t>(
                              std::bit_floor(static_cast<std::uint64_t>((extent - 1) / factor))));
  // Where the remainder starts.
  for (const std::int64_t tile : {8, 16, 32, 4, 64})
    addBothSides((extent - 1) / tile * tile);
  // Where the first of several large tiles ends.
  for (const std::int64_t tile : {256, 512, 1024})
    addBothSides(tile);
  return edges;
}

std::size_t countLayouts(std::int64_t total, const std::vector<std::int64_t> &shape) {
  return layoutsOf(total, shape).size();
}

std::vector<std::size_t> placesOf(const Planting &planting,
                                  const std::vector<std::int64_t> &shape) {
  const Site &reduction = planting.reduction;
  const std::vector<Layout> layouts = layoutsOf(reduction.total, shape);
  if (layouts.empty())
    return {};
  const Layout &layout = layouts[planting.layout % layouts.size()];
  // Operands of one shape get the same places.
  std::mt19937_64 random(static_cast<std::uint64_t>(planting.positions.at(0)));
  std::vector<std::size_t> places;
  for (std::int64_t result = 0; result < sizeOf(layout.kept); ++result) {
    for (std::size_t i = 0; i < planting.perResult; ++i) {
      // Once the listed positions are used up, the others follow.
      const auto any = static_cast<std::int64_t>(random() % reduction.total);
      const std::int64_t old = any / reduction.inner % reduction.extent;
      const std::int64_t position = places.size() < planting.positions.size()
                                        ? planting.positions[places.size()]
                                        : std::ssize(places) % reduction.extent;
      places.push_back(offsetOf(layout.kept, result) +
                       offsetOf(layout.reduced, any + ((position - old) * reduction.inner)));
    }
  }
  return places;
}

} // namespace tiletune::inline runtime_verify
