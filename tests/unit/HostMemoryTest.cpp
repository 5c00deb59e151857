#include "runtime/host/HostMemory.h"

#include <gtest/gtest.h>

namespace tiletune {
namespace {

TEST(HostMemory, OnlyALargeOneRepeatsItsPages) {
  EXPECT_EQ(HostMemory(1U << 20).repeatPages().size(), 1U << 20);

  const HostMemory large((std::size_t{1} << 27) + 5);
  const std::span<std::byte> period = large.repeatPages();
  ASSERT_LT(period.size(), large.bytes().size() / 4);
  period[3] = std::byte{7};
  for (std::size_t i = 3; i < large.bytes().size(); i += period.size())
    EXPECT_EQ(large.bytes()[i], std::byte{7});
  EXPECT_EQ(large.bytes()[(std::size_t{1} << 26) + 3], std::byte{0});
}

} // namespace
} // namespace tiletune
