#pragma once

#include "runtime/DeviceComparison.h"
#include "runtime/Reference.h"

namespace tiletune {

/// A problem's datasets and expected results in a GPU's memory, so that resetting and comparing the
/// operands moves no data to or from the host.
class ResidentDatasets {
public:
  /// Throws KernelFailure if the device has no room or cannot launch `comparisonKernel`, and
  /// EnvironmentError if that kernel fails its self-test.
  ResidentDatasets(Device &device, const Reference &reference, const Kernel &comparisonKernel);

  // `buffer` has the operand's size, and guards that are salted with saltOf(operand).
  void reset(std::size_t dataset, std::size_t operand, GuardedBuffer &buffer) const;
  bool isRight(std::size_t dataset, std::size_t operand, const GuardedBuffer &buffer);

  /// The workspace has the salt 0.
  static unsigned saltOf(std::size_t operand) { return static_cast<unsigned>(operand) + 1; }

private:
  struct Copies {
    std::shared_ptr<const GuardedBuffer> before;
    std::shared_ptr<const GuardedBuffer> after;
  };

  const Reference &reference;
  DeviceComparison comparison;
  std::vector<std::vector<Copies>> datasets;
};

} // namespace tiletune
