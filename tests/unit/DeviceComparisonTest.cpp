#include "runtime/verify/DeviceComparison.h"

#include "core/ComparisonKernel.h"
#include "core/process/Worker.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/device/Elements.h"
#include "runtime/emulator/EmulatedDevice.h"
#include "runtime/verify/Comparison.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace tiletune {
namespace {

using namespace std::chrono_literals;
using enum ElementType;

Kernel compileForEmulator() {
  const Compile request{.sources = {{"compare.mlir", std::string(comparisonKernelSource())}},
                        .machine = {Target::Cuda, "sm_90"},
                        .keepsPtx = true,
                        .assemble = false};
  const Reply reply =
      Worker({TUNE_COMPILE, "--worker"}).call(request, {120s}, [](const Message &) {});
  return std::get<Compiled>(std::get<Message>(reply)).kernel;
}

class DeviceComparisonTest : public testing::Test {
protected:
  std::size_t below(std::size_t count) { return random() % count; }

  double pickValue(ElementType type) {
    const double largest = largestOf(type);
    const std::array values = {0.0,
                               -0.0,
                               1.0,
                               -1.0,
                               1.01,
                               1.2,
                               2.0,
                               100.0,
                               largest,
                               -largest,
                               smallestOf(type),
                               -largest - 1,
                               HUGE_VAL,
                               -HUGE_VAL,
                               std::nan("")};
    return values[below(values.size() - (isFloat(type) ? 0 : 1))];
  }

  std::unique_ptr<GuardedBuffer> upload(const std::vector<std::byte> &contents) {
    std::unique_ptr<GuardedBuffer> buffer = GuardedBuffer::allocate(*device, contents.size(), 1);
    buffer->resetGuards();
    buffer->write(contents);
    return buffer;
  }

  std::mt19937_64 random{1};
  std::unique_ptr<Device> device = openEmulatedDevice("sm_90");
  DeviceComparison comparison{*device, compileForEmulator()};
};

TEST_F(DeviceComparisonTest, GivesTheHostsVerdictForEachTypeAndTolerance) {
  const std::array<std::optional<Tolerance>, 5> tolerances = {
      std::nullopt, Tolerance{}, Tolerance{0.1, 0}, Tolerance{0, 1}, Tolerance{1.5, 1e-30}};
  for (const ElementType type : {I1, I8, I16, I32, I64, F16, BF16, F32, F64, F8E4M3FN, F8E5M2}) {
    int accepted = 0;
    int refused = 0;
    for (int trial = 0; trial < 60; ++trial) {
      const Operand operand{.type = type, .shape = {static_cast<std::int64_t>(1 + below(5000))}};
      std::vector<std::byte> want(operand.bytes());
      std::vector<std::byte> got = want;
      const std::size_t at =
          sizeOf(type) * (below(2) == 0 ? operand.elements() - 1 : below(operand.elements()));
      writeElement(type, &want[at], pickValue(type));
      writeElement(type, &got[at], pickValue(type));
      const auto gotOnDevice = upload(got);
      const auto wantOnDevice = upload(want);
      const std::optional<Tolerance> tolerance = tolerances[trial % tolerances.size()];
      const bool passes = !findMismatch(operand, got, want, want, tolerance);
      ASSERT_EQ(comparison.matches(*gotOnDevice, *wantOnDevice, type, tolerance), passes)
          << nameOf(type) << ": " << describeElement(type, &got[at]) << " for "
          << describeElement(type, &want[at]) << ", in trial " << trial;
      ++(passes ? accepted : refused);
    }
    EXPECT_GT(std::min(accepted, refused), 5) << nameOf(type);
  }
}

TEST_F(DeviceComparisonTest, TellsTheLargestNumberFromInfinityOnlyWithoutTolerance) {
  std::vector<std::byte> largest(2);
  std::vector<std::byte> infinite(2);
  writeElement(F16, largest.data(), largestOf(F16));
  writeElement(F16, infinite.data(), HUGE_VAL);
  EXPECT_FALSE(comparison.matches(*upload(largest), *upload(infinite), F16, Tolerance{}));
  EXPECT_TRUE(comparison.matches(*upload(largest), *upload(infinite), F16, Tolerance{1e-3, 0}));
  // A result that has been saturated must not overflow.
  EXPECT_FALSE(comparison.matches(*upload(infinite), *upload(largest), F16, Tolerance{1e-3, 0}));
}

TEST_F(DeviceComparisonTest, SeesTheOutermostBytesOfTheGuards) {
  const std::vector<std::byte> contents(6);
  const auto want = upload(contents);
  for (const std::size_t offset : {std::size_t{0}, want->allocatedBytes() - 2}) {
    const auto got = upload(contents);
    ASSERT_TRUE(comparison.matches(*got, *want, F16, Tolerance{1, 1}));
    // Another NaN, which would pass within the contents.
    got->allocation().fill(offset, 1, std::byte{0xff});
    EXPECT_FALSE(comparison.matches(*got, *want, F16, Tolerance{1, 1})) << offset;
  }
}

TEST_F(DeviceComparisonTest, PassesItsSelfTestForEachType) {
  for (const ElementType type : {I1, I8, I16, I32, I64, F16, BF16, F32, F64})
    EXPECT_NO_THROW(comparison.selfTest(type)) << nameOf(type);
}

} // namespace
} // namespace tiletune
