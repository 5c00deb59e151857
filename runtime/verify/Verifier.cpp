#include "runtime/verify/Verifier.h"

#include "core/Error.h"
#include "core/Text.h"
#include "runtime/verify/Comparison.h"
#include "runtime/verify/DatasetMaker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

namespace tiletune::inline runtime_verify {
namespace {

constexpr const char *memoryIsNeeded = "the memory of the test data is needed for a kernel";

} // namespace

Verifier::Verifier(Device &device, Reference computed, bool hasGuards,
                   std::function<void(const std::string &)> warn)
    : device(device), reference(std::move(computed)), hasGuards(hasGuards), warn(std::move(warn)),
      buffers(reference.operands.size()) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Operand &operand = reference.operands[i];
    if (operand.kind == Operand::Kind::Scalar)
      continue;
    buffers[i] = allocate(operand.bytes(), ResidentDatasets::saltOf(i));
    if (!buffers[i])
      throw EnvironmentError(
          fmt::format("{} has no room for {}, of {}; free its memory or tune a smaller problem",
                      device.info().name, describeOperand(reference.operands, i),
                      formatBytes(static_cast<double>(operand.bytes()))));
  }
}

void Verifier::compareOnDevice(const Kernel &comparison) {
  assert(hasGuards);
  comparisonKernel = comparison;
  try {
    resident = std::make_unique<ResidentDatasets>(device, reference, comparison);
  } catch (const KernelFailure &failure) {
    warnOfHostComparison(failure.what());
  } catch (const DeviceFull &error) {
    warnOfHostComparison(error.what());
  }
}

bool Verifier::makeRoom() {
  if (!resident)
    return false;
  resident.reset();
  warnOfHostComparison(memoryIsNeeded);
  return true;
}

void Verifier::warnOfHostComparison(const std::string &reason) const {
  warn(fmt::format("the host compares the results, which makes each trial slower, since {} "
                   "cannot: {}",
                   device.info().name, reason));
}

std::unique_ptr<GuardedBuffer> Verifier::allocate(std::size_t bytes, unsigned salt) {
  return GuardedBuffer::allocate(device, bytes, hasGuards ? std::optional(salt) : std::nullopt);
}

std::unique_ptr<GuardedBuffer> Verifier::allocateWorkspace(std::size_t bytes) {
  std::unique_ptr<GuardedBuffer> workspace = allocate(bytes, 0);
  if (workspace)
    return workspace;
  // If even a small workspace does not fit, something else has filled the device.
  if (bytes < std::size_t{1} << 30)
    throw DeviceFull(device.info().name + " has no room for a workspace; free its memory");
  throw OutOfMemory(fmt::format("a workspace of {} exceeds the device's free memory",
                                formatBytes(static_cast<double>(bytes))));
}

VerifiedKernel Verifier::verify(const Kernel &kernel, bool fully,
                                const std::function<void()> &beforeRun) {
  if (!resident)
    return runDatasets(kernel, fully, beforeRun);
  try {
    return runDatasets(kernel, fully, beforeRun);
  } catch (const DeviceFull &) {
    return verifyWithMoreRoom(kernel, fully, beforeRun);
  } catch (const OutOfMemory &) {
    return verifyWithMoreRoom(kernel, fully, beforeRun);
  } catch (const KernelFailure &failure) {
    // The failure is real unless it comes from test data that some kernel has overwritten.
    if (failure.status != Status::WrongResult || !resident->repair())
      throw;
    return runDatasets(kernel, fully, beforeRun);
  }
}

VerifiedKernel Verifier::verifyWithMoreRoom(const Kernel &kernel, bool fully,
                                            const std::function<void()> &beforeRun) {
  resident.reset();
  try {
    VerifiedKernel verified = runDatasets(kernel, fully, beforeRun);
    warnOfHostComparison(memoryIsNeeded);
    return verified;
  } catch (const KernelFailure &) {
    compareOnDevice(comparisonKernel);
    throw;
  }
}

VerifiedKernel Verifier::runDatasets(const Kernel &kernel, bool fully,
                                     const std::function<void()> &beforeRun) {
  VerifiedKernel verified{allocateWorkspace(static_cast<std::size_t>(kernel.workspaceBytes))};
  GuardedBuffer &workspace = *verified.workspace;
  workspace.resetGuards();
  // Backwards, so that the buffers are left with the data for timing.
  for (std::size_t dataset = reference.screening; dataset-- > 0;) {
    verified.runnable = device.load(kernel, reset(dataset, workspace));
    beforeRun();
    verified.runnable->run();
    compare(dataset, workspace);
  }
  if (fully)
    runOtherDatasets(kernel, workspace, beforeRun);
  return verified;
}

void Verifier::runOtherDatasets(const Kernel &kernel, GuardedBuffer &workspace,
                                const std::function<void()> &beforeRun) {
  for (std::size_t dataset = reference.screening; dataset < reference.datasets.size(); ++dataset) {
    const std::unique_ptr<Runnable> runnable = device.load(kernel, reset(dataset, workspace));
    beforeRun();
    runnable->runAgain();
    compare(dataset, workspace);
  }
  const std::size_t checked = reference.hasIndices ? reference.datasets.size() : 1;
  for (std::size_t dataset = checked; dataset-- > 0;) {
    const std::vector<Argument> arguments = reset(dataset, workspace);
    if (!kernel.hostCode.empty())
      device.checkAccesses(kernel, arguments, [&] { reset(dataset, workspace); }, beforeRun);
  }
}

void Verifier::restore() {
  for (std::size_t i = 0; i < buffers.size(); ++i)
    if (reference.access[i] == Access::ReadWrite)
      reset(0, i);
}

void Verifier::reset(std::size_t dataset, std::size_t operand) {
  GuardedBuffer &buffer = *buffers[operand];
  if (isResident(dataset)) {
    resident->reset(dataset, operand, buffer);
  } else {
    buffer.resetGuards();
    buffer.write(reference.datasets[dataset].operands[operand].before->bytes());
  }
}

std::vector<Argument> Verifier::reset(std::size_t dataset, GuardedBuffer &workspace) {
  std::vector<Argument> arguments;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Expectation &operand = reference.datasets[dataset].operands[i];
    if (buffers[i])
      reset(dataset, i);
    arguments.push_back(makeArgument(reference.operands[i], operand.before->bytes(),
                                     buffers[i] ? buffers[i]->address() : 0));
    arguments.back().name = describeOperand(reference.operands, i);
    arguments.back().isInput = reference.access[i] == Access::Read;
    arguments.back().expected = operand.after->bytes();
  }
  workspace.fill(std::byte{0xff});
  arguments.push_back({workspace.address(), workspace.size(), false, "the workspace"});
  return arguments;
}

/// The host looks only at the buffers that the device has not confirmed, to say what is wrong.
void Verifier::compare(std::size_t dataset, GuardedBuffer &workspace) {
  std::vector<std::size_t> unconfirmed;
  for (std::size_t i = 0; i < buffers.size(); ++i)
    if (buffers[i] && !(isResident(dataset) && resident->matchesReference(dataset, i, *buffers[i])))
      unconfirmed.push_back(i);
  const auto checkGuards = [](GuardedBuffer &buffer, const std::string &name) {
    if (const std::optional<std::string> place = buffer.findStrayWrite())
      throw KernelFailure(Status::WrongResult, fmt::format("wrote {} {}", *place, name));
  };
  checkGuards(workspace, "the workspace");
  for (const std::size_t i : unconfirmed)
    checkGuards(*buffers[i], describeOperand(reference.operands, i));
  for (const std::size_t i : unconfirmed) {
    const Expectation &expected = reference.datasets[dataset].operands[i];
    if (const std::optional<std::string> mismatch =
            findMismatch(reference.operands[i], buffers[i]->read(), expected.after->bytes(),
                         expected.before->bytes(), expected.tolerance))
      throw KernelFailure(
          Status::WrongResult,
          fmt::format("{} {} on {}: {}", describeOperand(reference.operands, i),
                      reference.access[i] == Access::Read ? "is an input but changed" : "is wrong",
                      describe(reference.datasets[dataset].distribution), *mismatch));
  }
  if (isResident(dataset) && !unconfirmed.empty())
    resident->repair();
}

} // namespace tiletune::inline runtime_verify
