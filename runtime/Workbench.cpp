#include "runtime/Workbench.h"

#include "core/Error.h"
#include "core/Text.h"
#include "runtime/Comparison.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {

Workbench::Workbench(Device &device, Reference computed)
    : device(device), reference(std::move(computed)) {
  for (const Operand &operand : reference.operands) {
    std::unique_ptr<GuardedBuffer> &buffer = buffers.emplace_back();
    if (operand.kind == Operand::Kind::Scalar)
      continue;
    buffer =
        GuardedBuffer::allocate(device, operand.bytes(), static_cast<unsigned>(buffers.size()));
    if (!buffer)
      throw EnvironmentError(
          fmt::format("{} has no room for {}, of {}; free its memory or tune a smaller problem",
                      device.info().name, describeOperand(buffers.size() - 1),
                      formatBytes(static_cast<double>(operand.bytes()))));
  }
}

VerifiedKernel Workbench::verify(const Kernel &kernel, const std::function<void()> &beforeRun) {
  const auto workspaceBytes = static_cast<std::size_t>(kernel.workspaceBytes);
  VerifiedKernel verified{GuardedBuffer::allocate(device, workspaceBytes, 0)};
  // If even a modest workspace does not fit, something else has filled the device.
  if (!verified.workspace && workspaceBytes < std::size_t{1} << 30)
    throw EnvironmentError(device.info().name + " has no room for a workspace; free its memory");
  if (!verified.workspace)
    throw KernelFailure(Status::OverLimit,
                        fmt::format("a workspace of {} exceeds the device's free memory",
                                    formatBytes(static_cast<double>(workspaceBytes))));
  // Backwards, so that the buffers are left with the data for timing.
  for (auto dataset = reference.datasets.rbegin(); dataset != reference.datasets.rend();
       ++dataset) {
    std::vector<Argument> arguments = reset(*dataset);
    verified.workspace->resetGuards();
    verified.workspace->fill(std::byte{0xff});
    arguments.push_back({verified.workspace->address(), workspaceBytes, false, "the workspace"});
    verified.runnable = device.load(kernel, std::move(arguments));
    beforeRun();
    verified.runnable->run();
    compare(*dataset, *verified.workspace);
  }
  return verified;
}

void Workbench::restore() {
  for (std::size_t i = 0; i < buffers.size(); ++i)
    if (reference.access[i] == Access::ReadWrite)
      buffers[i]->write(reference.datasets.front().operands[i].before->bytes());
}

std::vector<Argument> Workbench::reset(const Dataset &dataset) {
  std::vector<Argument> arguments;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Bytes contents = dataset.operands[i].before->bytes();
    if (buffers[i]) {
      buffers[i]->resetGuards();
      buffers[i]->write(contents);
    }
    arguments.push_back(
        makeArgument(reference.operands[i], contents, buffers[i] ? buffers[i]->address() : 0));
    arguments.back().name = describeOperand(i);
    arguments.back().isInput = reference.access[i] == Access::Read;
    arguments.back().expected = dataset.operands[i].after->bytes();
  }
  return arguments;
}

void Workbench::compare(const Dataset &dataset, GuardedBuffer &workspace) {
  const auto checkGuards = [](GuardedBuffer &buffer, const std::string &name) {
    if (const std::optional<std::string> place = buffer.findStrayWrite())
      throw KernelFailure(Status::WrongResult, fmt::format("wrote {} {}", *place, name));
  };
  checkGuards(workspace, "the workspace");
  for (std::size_t i = 0; i < buffers.size(); ++i)
    if (buffers[i])
      checkGuards(*buffers[i], describeOperand(i));
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i])
      continue;
    const Expectation &expected = dataset.operands[i];
    if (const std::optional<std::string> mismatch =
            findMismatch(reference.operands[i], buffers[i]->read(), expected.after->bytes(),
                         expected.before->bytes(), expected.tolerance))
      throw KernelFailure(
          Status::WrongResult,
          fmt::format("{} {} on {}: {}", describeOperand(i),
                      reference.access[i] == Access::Read ? "is an input but changed" : "is wrong",
                      nameOf(dataset.distribution.kind), *mismatch));
  }
}

std::string Workbench::describeOperand(std::size_t index) const {
  const auto firstResult = static_cast<std::size_t>(
      std::ranges::find(reference.operands, Operand::Kind::Result, &Operand::kind) -
      reference.operands.begin());
  return index < firstResult ? fmt::format("argument {}", index)
                             : fmt::format("result {}", index - firstResult);
}

} // namespace tiletune
