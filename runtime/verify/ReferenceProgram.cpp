#include "runtime/verify/ReferenceProgram.h"

#include "runtime/verify/ReferenceCache.h"

#include <algorithm>
#include <cstring>

namespace tiletune::inline runtime_verify {

ReferenceProgram::ReferenceProgram(const Prepare &request, Device &cpu, const Notify &notify)
    : request(request), cpu(cpu), notify(notify) {
  if (isInstrumented())
    payloadFacts = parseFacts(request.facts);
  else
    payloadFacts = {.operands = std::vector<OperandFacts>(request.signature.operands.size(),
                                                          {.isRead = true, .needsPlainData = true}),
                    .isPredictable = false};
}

ReferenceProgram::Controls
ReferenceProgram::controlsWith(const std::map<Control, std::int64_t> &values) const {
  Controls controls{};
  controls[static_cast<std::size_t>(Control::Site)] = -1;
  // Noise makes the reference many times slower, and some of a large problem's rows tell as much as
  // all. A jump of an integer result may be rare, so more of them get noise then.
  const bool givesIntegers = std::ranges::any_of(request.signature.results, [&](int operand) {
    return !isFloat(request.signature.operands[operand].type);
  });
  const double stride =
      std::clamp(request.signature.flops / 0x1p20, 1.0, givesIntegers ? 7.0 : 31.0);
  controls[static_cast<std::size_t>(Control::NoiseStride)] = static_cast<std::int64_t>(stride) | 1;
  for (const auto &[control, value] : values)
    controls.at(static_cast<std::size_t>(control)) = value;
  return controls;
}

Contents ReferenceProgram::run(const Contents &inputs) { return execute(inputs, nullptr); }

Contents ReferenceProgram::runWithFault(const Contents &inputs, std::size_t site,
                                        std::int64_t position) {
  Controls controls = controlsWith(
      {{Control::Site, static_cast<std::int64_t>(site)}, {Control::Position, position}});
  return execute(inputs, &controls);
}

Contents ReferenceProgram::runWithNoise(const Contents &inputs, std::int64_t noise) {
  Controls controls = controlsWith({{Control::Noise, noise}});
  return execute(inputs, &controls);
}

Contents ReferenceProgram::runGuarded(const Contents &inputs) {
  return hasGuards() ? runWithNoise(inputs, 0) : run(inputs);
}

bool ReferenceProgram::hasGuards() const {
  return std::ranges::count(payloadFacts.sites, Site::Kind::Undefined, &Site::kind) > 0;
}

const Site *ReferenceProgram::findUndefined(const Contents &inputs) {
  if (!hasGuards())
    return nullptr;
  Controls controls = controlsWith({});
  execute(inputs, &controls);
  const std::int64_t found = controls[static_cast<std::size_t>(Control::Undefined)];
  return found == 0 ? nullptr : &payloadFacts.sites.at(found - 1);
}

Contents ReferenceProgram::execute(const Contents &inputs, Controls *controls) {
  notify(Progress{"reference"});
  ++runCount;
  const Kernel &kernel = controls ? request.instrumented : request.reference;
  Contents outputs;
  std::vector<Argument> arguments;
  std::vector<Bytes> constants;
  std::vector<std::span<std::byte>> buffers;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Operand &operand = request.signature.operands[i];
    if (payloadFacts.isPredictable && !payloadFacts.operands[i].isWritten) {
      outputs.push_back(inputs[i]);
      constants.emplace_back(inputs[i]->bytes());
    } else {
      auto copy = std::make_shared<HostMemory>(operand.bytes());
      copy->write(0, inputs[i]->bytes());
      buffers.push_back(copy->bytes());
      outputs.push_back(std::move(copy));
    }
    arguments.push_back(makeArgument(operand, outputs[i]->bytes(), outputs[i]->address()));
  }
  const HostMemory workspace(static_cast<std::size_t>(kernel.workspaceBytes));
  arguments.push_back({workspace.address(), workspace.bytes().size()});
  if (controls) {
    arguments.push_back({reinterpret_cast<Address>(controls->data()), sizeof *controls});
    buffers.emplace_back(std::as_writable_bytes(std::span(*controls)));
  }
  runCached(kernel, constants, buffers, [&] { cpu.load(kernel, arguments)->run(); });
  return outputs;
}

Argument makeArgument(const Operand &operand, Bytes contents, Address address) {
  if (operand.kind != Operand::Kind::Scalar)
    return {address, operand.bytes()};
  Argument scalar{.isScalar = true};
  std::memcpy(&scalar.value, contents.data(), contents.size());
  return scalar;
}

} // namespace tiletune::inline runtime_verify
