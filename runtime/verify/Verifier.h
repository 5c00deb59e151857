#pragma once

#include "runtime/verify/ResidentDatasets.h"

namespace tiletune::inline runtime_verify {

/// A kernel that gave the right answers, bound to the data on which it is timed.
struct VerifiedKernel {
  std::unique_ptr<GuardedBuffer> workspace;
  std::unique_ptr<Runnable> runnable;
};

/// One problem's buffers on a device.
class Verifier {
public:
  /// Throws EnvironmentError if the device has no room for the operands. `warn` learns when the
  /// host has to take over the comparing.
  Verifier(Device &device, Reference computed, bool hasGuards,
           std::function<void(const std::string &)> warn);

  /// Keeps the datasets on the device and compares there, for as long as there is room. Throws
  /// EnvironmentError if `comparison` fails its self-test.
  void compareOnDevice(const Kernel &comparison);
  /// Frees the device's copy of the datasets. Returns false if there is none.
  bool makeRoom();

  /// Runs `kernel` on the screening datasets, calling `beforeRun` each time, and compares every
  /// buffer with the reference. If `fully`, it runs on all datasets, and has its accesses checked
  /// where the device can do that. Throws KernelFailure.
  VerifiedKernel verify(const Kernel &kernel, bool fully, const std::function<void()> &beforeRun);
  /// Undoes what a run did to the operands that are both read and written.
  void restore();

private:
  std::unique_ptr<GuardedBuffer> allocate(std::size_t bytes, unsigned salt);
  std::unique_ptr<GuardedBuffer> allocateWorkspace(std::size_t bytes);
  VerifiedKernel verifyWithMoreRoom(const Kernel &kernel, bool fully,
                                    const std::function<void()> &beforeRun);
  VerifiedKernel runDatasets(const Kernel &kernel, bool fully,
                             const std::function<void()> &beforeRun);
  void runOtherDatasets(const Kernel &kernel, GuardedBuffer &workspace,
                        const std::function<void()> &beforeRun);
  bool isResident(std::size_t dataset) const { return resident && resident->holds(dataset); }
  void reset(std::size_t dataset, std::size_t operand);
  std::vector<Argument> reset(std::size_t dataset, GuardedBuffer &workspace);
  void compare(std::size_t dataset, GuardedBuffer &workspace);
  void warnOfHostComparison(const std::string &reason) const;

  Device &device;
  Reference reference;
  bool hasGuards;
  std::function<void(const std::string &)> warn;
  std::vector<std::unique_ptr<GuardedBuffer>> buffers; ///< Null for a scalar.
  Kernel comparisonKernel;
  std::unique_ptr<ResidentDatasets> resident; ///< Null if the host compares.
};

} // namespace tiletune::inline runtime_verify
