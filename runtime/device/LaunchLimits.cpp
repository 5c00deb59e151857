#include "runtime/device/LaunchLimits.h"

#include "runtime/device/Device.h"

#include <fmt/format.h>

namespace tiletune::inline runtime_device {

void checkLimits(const Launch &launch, const LaunchLimits &limits) {
  const auto require = [](const std::string &what, std::int64_t value, std::int64_t limit) {
    if (value > limit)
      throw KernelFailure(Status::OverLimit,
                          fmt::format("{} is {}; the device's limit is {}", what, value, limit));
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const char name = std::string_view("xyz").at(axis);
    require(fmt::format("grid size {}", name), launch.grid.at(axis), limits.grid.at(axis));
    require(fmt::format("block size {}", name), launch.block.at(axis), limits.block.at(axis));
  }
  require("the number of threads in a block", launch.block[0] * launch.block[1] * launch.block[2],
          limits.threads);
  require("a block's shared memory, in bytes,",
          launch.staticSharedBytes + launch.dynamicSharedBytes, limits.sharedBytes);
}

} // namespace tiletune::inline runtime_device
