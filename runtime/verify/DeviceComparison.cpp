#include "runtime/verify/DeviceComparison.h"

#include "core/Error.h"
#include "runtime/device/Elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tiletune::inline runtime_verify {
namespace {

/// With 256 threads each, they fill a multiprocessor.
constexpr int blocksPerMultiprocessor = 8;
constexpr std::size_t flagBytes = sizeof(std::int32_t);

static_assert(static_cast<int>(ElementType::I1) == 0 && static_cast<int>(ElementType::F16) == 5 &&
                  static_cast<int>(ElementType::BF16) == 6 &&
                  static_cast<int>(ElementType::F64) == 8 &&
                  static_cast<int>(ElementType::F8E4M3FN) == 9,
              "the kernel knows the types by these numbers");

template <typename T>
Argument scalar(T value) {
  Argument argument{.isScalar = true};
  std::memcpy(&argument.value, &value, sizeof value);
  return argument;
}

Argument input(const GuardedBuffer &buffer, const char *name) {
  return {buffer.allocation().address(), buffer.allocatedBytes(), false, name, true};
}

} // namespace

DeviceComparison::DeviceComparison(Device &device, Kernel compiled)
    : device(device), kernel(std::move(compiled)), mismatch(device.allocate(flagBytes)) {
  if (!mismatch)
    throw DeviceFull("its memory is full");
  Launch &launch = kernel.launches.at(0);
  launch.grid[0] = std::clamp<std::int64_t>(
      std::int64_t{blocksPerMultiprocessor} * device.info().multiprocessors, 1, launch.grid[0]);
  threads = launch.grid[0] * launch.block[0];
}

bool DeviceComparison::matches(const GuardedBuffer &got, const GuardedBuffer &want,
                               ElementType type, std::optional<Tolerance> tolerance) {
  const bool byValue = tolerance && (isFloat(type) || tolerance->absolute > 0);
  const Tolerance allowed = tolerance.value_or(Tolerance());
  // Without any tolerance, the largest number does not pass for an infinity.
  const double largest =
      allowed.relative == 0 && allowed.absolute == 0 ? INFINITY : largestOf(type);
  mismatch->fill(0, flagBytes, std::byte{0});
  lastRun = device.load(kernel, {input(got, "the result"),
                                 input(want, "the expected result"),
                                 {mismatch->address(), flagBytes, false, "the mismatch flag"},
                                 scalar(got.allocatedBytes() / GuardedBuffer::granule),
                                 scalar(got.offset()),
                                 scalar(got.offset() + (byValue ? got.size() : 0)),
                                 scalar(static_cast<std::int32_t>(type)),
                                 scalar(static_cast<std::int32_t>(sizeOf(type))),
                                 scalar(allowed.relative),
                                 scalar(allowed.absolute),
                                 scalar(largest),
                                 scalar(threads),
                                 {.name = "the workspace"}});
  lastRun->run();
  return mismatch->read(0, flagBytes)[0] == std::byte{0};
}

void DeviceComparison::selfTest(ElementType type) {
  // More than the grid covers in one iteration, and no whole number of vectors.
  const std::size_t element = sizeOf(type);
  const std::size_t size = (threads * GuardedBuffer::granule) + element;
  const std::unique_ptr<GuardedBuffer> want = GuardedBuffer::allocate(device, size, 0);
  const std::unique_ptr<GuardedBuffer> got = GuardedBuffer::allocate(device, size, 0);
  if (!want || !got)
    throw DeviceFull("its memory is full");
  want->resetGuards();
  want->fill(std::byte{0});

  const auto plant = [&](std::size_t offset, double value) {
    std::array<std::byte, sizeof(double)> bytes{};
    writeElement(type, bytes.data(), value);
    got->copyFrom(*want);
    got->allocation().write(offset, std::span(bytes).first(element));
  };
  const auto expect = [&](bool passes, std::optional<Tolerance> tolerance, const char *what) {
    if (matches(*got, *want, type, tolerance) != passes)
      throw EnvironmentError(fmt::format(
          "{} cannot verify results: in a self-test on {} elements, the comparison kernel {} {}; "
          "the GPU, its driver or ptxas is faulty",
          device.info().name, nameOf(type), passes ? "refused" : "missed", what));
  };
  const std::size_t first = got->offset();
  plant(first, 1);
  expect(false, std::nullopt, "a wrong first element");
  expect(true, Tolerance{0, 1.5}, "a difference within the tolerance");
  plant(first + size - element, 1);
  expect(false, Tolerance{0, 0.5}, "a wrong last element");
  for (const std::size_t stray : {first - element, first + size}) {
    plant(stray, isFloat(type) ? NAN : 1);
    expect(false, Tolerance{0, INFINITY}, "a write outside the buffer");
  }
  if (isFloat(type)) {
    plant(first + element, NAN);
    expect(false, Tolerance{0, 1.5}, "a NaN");
  }
}

} // namespace tiletune::inline runtime_verify
