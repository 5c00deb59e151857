#include "core/Kernel.h"

#include "core/Digest.h"

#include <fmt/format.h>

namespace tiletune::inline core {

std::string Kernel::digest() const {
  std::string shape = std::to_string(workspaceBytes);
  for (const Launch &launch : launches) {
    shape += fmt::format(";{} {} {} {} {}", launch.function, fmt::join(launch.grid, ","),
                         fmt::join(launch.block, ","), launch.dynamicSharedBytes,
                         fmt::join(launch.operands, ","));
    for (const TensorMap &map : launch.tensorMaps)
      shape += fmt::format(" {}+{} {} {} {} {} {}", map.operand, map.offsetBytes, map.elementBytes,
                           fmt::join(map.sizes, ","), fmt::join(map.strides, ","),
                           fmt::join(map.box, ","), map.swizzleBytes);
  }
  return tiletune::digest({code, shape});
}

} // namespace tiletune::inline core
