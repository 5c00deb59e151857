#pragma once

#include "runtime/verify/DeviceComparison.h"
#include "runtime/verify/Reference.h"

namespace tiletune::inline runtime_verify {

/// A problem's datasets and expected results in a GPU's memory, so that resetting and comparing the
/// operands moves no data to or from the host.
class ResidentDatasets {
public:
  /// Throws what DeviceComparison does, also for its self-test.
  ResidentDatasets(Device &device, const Reference &reference, const Kernel &comparisonKernel);

  /// Those that only the likely winners run on are not held.
  bool holds(std::size_t dataset) const { return dataset < datasets.size(); }

  // `buffer` has the operand's size, and guards that are salted with saltOf(operand).
  void reset(std::size_t dataset, std::size_t operand, GuardedBuffer &buffer) const;
  bool matchesReference(std::size_t dataset, std::size_t operand, const GuardedBuffer &buffer);

  /// A GPU lets a stray kernel write to any allocation. This checks the copies against the host's,
  /// restores those that differ, and returns whether any did.
  bool repair();

  /// The workspace has the salt 0.
  static unsigned saltOf(std::size_t operand) { return static_cast<unsigned>(operand) + 1; }

private:
  struct Copies {
    std::shared_ptr<GuardedBuffer> before;
    std::shared_ptr<GuardedBuffer> after;
  };

  const Reference &reference;
  DeviceComparison comparison;
  std::vector<std::vector<Copies>> datasets;
};

} // namespace tiletune::inline runtime_verify
