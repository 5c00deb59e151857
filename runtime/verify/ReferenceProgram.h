#pragma once

#include "core/process/WorkerLoop.h"
#include "runtime/verify/Dataset.h"

#include <map>

namespace tiletune::inline runtime_verify {

/// Runs one problem's reference, plain or instrumented, on a CPU.
class ReferenceProgram {
public:
  ReferenceProgram(const Prepare &request, Device &cpu, const Notify &notify);

  /// Without an instrumented reference, they allow only plain data.
  const PayloadFacts &facts() const { return payloadFacts; }
  bool isInstrumented() const { return !request.facts.empty(); }
  std::size_t runs() const { return runCount; }

  Contents run(const Contents &inputs);
  Contents runWithFault(const Contents &inputs, std::size_t site, std::int64_t position);
  Contents runWithNoise(const Contents &inputs, std::int64_t noise);
  /// Goes on safely where the payload is undefined.
  Contents runGuarded(const Contents &inputs);
  /// Null if the payload is defined on `inputs`.
  const Site *findUndefined(const Contents &inputs);

private:
  using Controls = std::array<std::int64_t, controlCount>;
  bool hasGuards() const;
  Controls controlsWith(const std::map<Control, std::int64_t> &values) const;
  Contents execute(const Contents &inputs, Controls *controls);

  const Prepare &request;
  Device &cpu;
  const Notify &notify;
  PayloadFacts payloadFacts;
  std::size_t runCount = 0;
};

/// How a kernel receives `operand`: from `contents` if it is a scalar, else at `address`.
Argument makeArgument(const Operand &operand, Bytes contents, Address address);

} // namespace tiletune::inline runtime_verify
