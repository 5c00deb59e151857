#include "core/StridedCopy.h"

#include <utility>

namespace tiletune::inline core {
namespace {

/// Calls `visit` with the position in the buffer of each element, in row-major order.
template <typename Visitor>
void forEachPosition(const StridedView &view, Visitor visit) {
  std::vector<std::int64_t> index(view.shape.size());
  std::int64_t position = view.offset;
  for (bool more = true; more;) {
    visit(static_cast<std::size_t>(position));
    more = false;
    for (std::size_t axis = index.size(); !more && axis-- > 0;) {
      position += view.strides[axis];
      more = ++index[axis] < view.shape[axis];
      if (!more)
        position -= std::exchange(index[axis], 0) * view.strides[axis];
    }
  }
}

} // namespace

void scatter(std::string_view elements, ElementType type, const StridedView &view,
             std::string &buffer) {
  const std::size_t size = sizeOf(type);
  forEachPosition(view, [&](std::size_t position) {
    elements.remove_prefix(elements.copy(&buffer.at(position * size), size));
  });
}

std::string withGapsFrom(std::span<const std::byte> other, const Operand &operand,
                         const std::string &contents) {
  if (!operand.view)
    return contents;
  std::string merged(reinterpret_cast<const char *>(other.data()), other.size());
  const std::size_t size = sizeOf(operand.type);
  forEachPosition(*operand.view, [&](std::size_t position) {
    contents.copy(&merged.at(position * size), size, position * size);
  });
  return merged;
}

} // namespace tiletune::inline core
