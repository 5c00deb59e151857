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
    payloadFacts.operands.assign(request.signature.operands.size(), {.needsPlainData = true});
}

ReferenceProgram::Controls
ReferenceProgram::controlsWith(const std::map<Control, std::int64_t> &values) const {
  Controls controls{};
  controls[static_cast<std::size_t>(Control::Site)] = -1;
  // Noise makes a large contraction many times slower, and some of its rows tell as much as all.
  controls[static_cast<std::size_t>(Control::NoiseStride)] =
      static_cast<std::int64_t>(std::clamp(request.signature.flops / 0x1p26, 1.0, 31.0)) | 1;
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

Contents ReferenceProgram::runGuarded(const Contents &inputs) { return runWithNoise(inputs, 0); }

const Site *ReferenceProgram::findUndefined(const Contents &inputs) {
  if (std::ranges::count(payloadFacts.sites, Site::Kind::Undefined, &Site::kind) == 0)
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
  std::vector<std::span<std::byte>> buffers;
  for (std::size_t i = 0; const Operand &operand : request.signature.operands) {
    auto copy = std::make_shared<HostMemory>(operand.bytes());
    copy->write(0, inputs[i++]->bytes());
    arguments.push_back(makeArgument(operand, copy->bytes(), copy->address()));
    buffers.push_back(copy->bytes());
    outputs.push_back(std::move(copy));
  }
  const HostMemory workspace(static_cast<std::size_t>(kernel.workspaceBytes));
  arguments.push_back({workspace.address(), workspace.bytes().size()});
  if (controls) {
    arguments.push_back({reinterpret_cast<Address>(controls->data()), sizeof *controls});
    buffers.emplace_back(std::as_writable_bytes(std::span(*controls)));
  }
  runCached(kernel, buffers, [&] { cpu.load(kernel, arguments)->run(); });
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
