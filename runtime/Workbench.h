#pragma once

#include "runtime/GuardedBuffer.h"
#include "runtime/Reference.h"

namespace tiletune {

/// A kernel that gave the right answers, bound to the data on which it is timed.
struct VerifiedKernel {
  std::unique_ptr<GuardedBuffer> workspace;
  std::unique_ptr<Runnable> runnable;
};

/// One problem's buffers on a device.
class Workbench {
public:
  /// Throws EnvironmentError if the device has no room for the operands.
  Workbench(Device &device, Reference computed);

  /// Runs `kernel` on every dataset, calling `beforeRun` each time, and compares every buffer with
  /// the reference. Throws KernelFailure.
  VerifiedKernel verify(const Kernel &kernel, const std::function<void()> &beforeRun);
  /// Undoes what a run did to the operands that are both read and written.
  void restore();

private:
  std::vector<Argument> reset(const Dataset &dataset);
  void compare(const Dataset &dataset, GuardedBuffer &workspace);
  std::string describeOperand(std::size_t index) const;

  Device &device;
  Reference reference;
  std::vector<std::unique_ptr<GuardedBuffer>> buffers; ///< Null for a scalar.
};

} // namespace tiletune
