#pragma once

#include "core/Kernel.h"
#include "core/Signature.h"
#include "core/Target.h"

#include <memory>
#include <span>

namespace tiletune::inline runtime_inprocess {

/// A stored kernel, with what running it takes.
struct StoredKernel {
  Kernel kernel;
  std::vector<Operand> operands;
  Machine machine;
  std::vector<std::string> cpuFeatures; ///< See Compiled.
  int threads = 0;                      ///< With which a CPU kernel was tuned.
  /// The study's. If it names a version of ptxas, a driver that is too old for that is refused.
  std::string toolchain;
};

/// A kernel that runs in the caller's process, and needs no LLVM there.
class InProcessKernel {
public:
  virtual ~InProcessKernel() = default;
  /// `pointers` has one for each operand, to its buffer or its scalar's value, and then the
  /// workspace. A GPU kernel is queued on `stream`. Several threads may call it at once. Throws
  /// EnvironmentError.
  virtual void run(std::span<void *const> pointers, void *stream) = 0;
};

/// Throws EnvironmentError if this machine cannot run it, and InputError if its code is damaged.
std::unique_ptr<InProcessKernel> loadInProcess(const StoredKernel &stored);

} // namespace tiletune::inline runtime_inprocess
