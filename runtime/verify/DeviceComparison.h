#pragma once

#include "core/Signature.h"
#include "runtime/verify/GuardedBuffer.h"

namespace tiletune::inline runtime_verify {

/// Compares buffers where they are, with the kernel of core/ComparisonKernel.h. Its functions
/// throw DeviceFull if there is no room, and KernelFailure if the device cannot launch the kernel.
class DeviceComparison {
public:
  DeviceComparison(Device &device, Kernel compiled);

  /// Whether the guard zones are equal and findMismatch would accept the contents. The buffers must
  /// have the same size.
  bool matches(const GuardedBuffer &got, const GuardedBuffer &want, ElementType type,
               std::optional<Tolerance> tolerance);

  /// Plants mismatches in elements of `type`, and throws EnvironmentError unless each is found.
  void selfTest(ElementType type);

private:
  Device &device;
  Kernel kernel;
  std::size_t threads;
  std::unique_ptr<Memory> mismatch;
  std::unique_ptr<Runnable> lastRun; ///< Keeps the code loaded.
};

} // namespace tiletune::inline runtime_verify
