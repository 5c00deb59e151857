#pragma once

#include "core/process/WorkerLoop.h"
#include "runtime/host/HostMemory.h"
#include "runtime/verify/TestData.h"

namespace tiletune::inline runtime_verify {

/// What each operand holds.
using Contents = std::vector<std::shared_ptr<const HostMemory>>;

/// One operand in one check.
struct Expectation {
  std::shared_ptr<const HostMemory> before;
  std::shared_ptr<const HostMemory> after; ///< `before` itself if the payload leaves it alone.
  std::optional<Tolerance> tolerance;      ///< None if every bit must match.

  bool isWritten() const { return before != after; }
};

/// Inputs, and what the payload makes of them.
struct Dataset {
  Distribution distribution;
  std::vector<Expectation> operands;
};

enum class Access : std::uint8_t { Read, Write, ReadWrite };

/// What the payload does without its schedule.
struct Reference {
  std::vector<Operand> operands;
  std::vector<Access> access;
  std::vector<Dataset> datasets; ///< Kernels are timed on the first.

  bool isWritten(std::size_t i) const;
  /// The bytes read plus the bytes written.
  double traffic() const;
};

/// Runs the payload on each kind of data that its arithmetic calls for. `run` takes the operands,
/// then the workspace. Throws EnvironmentError if the machine has too little memory.
Reference computeReference(const Prepare &request,
                           const std::function<void(std::vector<Argument>)> &run,
                           const Notify &notify);

/// How a kernel receives `operand`: from `contents` if it is a scalar, else at `address`.
Argument makeArgument(const Operand &operand, Bytes contents, Address address);

} // namespace tiletune::inline runtime_verify
