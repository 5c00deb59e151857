#include "runtime/emulator/DeviceProgram.h"

#include "runtime/emulator/instructions/DecodeKernel.h"
#include "runtime/emulator/machine/Faults.h"

#include <cstring>

namespace tiletune::inline runtime_emulator {
namespace {

/// Around each variable, so that a stray access does not land in the next one. It aligns them too.
constexpr std::size_t gapBytes = 16384;

PtxModule parse(std::string_view ptx) {
  try {
    return parsePtx(ptx);
  } catch (const InputError &error) {
    failForLackOf(std::string("a part of PTX's syntax (") + error.what() + ")");
  }
}

bool isGlobal(const PtxVariable &variable) {
  return variable.space == "global" || variable.space == "const";
}

} // namespace

DeviceProgram::DeviceProgram(std::string_view ptx, int capability)
    : module(parse(ptx)), capability(capability) {
  std::size_t bytes = 0;
  for (const auto &[name, variable] : module.variables)
    bytes += isGlobal(variable) ? variable.bytes + (2 * gapBytes) : 0;
  memory.resize(bytes);
  auto end = reinterpret_cast<Address>(memory.data());
  for (const auto &[name, variable] : module.variables) {
    if (!isGlobal(variable))
      continue;
    const Address start = ((end / gapBytes) + 2) * gapBytes;
    addresses[name] = start;
    regions.push_back({"a constant", start, variable.bytes, Region::Kind::Input});
    end = start + variable.bytes;
  }
  resetVariables();
}

void DeviceProgram::resetVariables() {
  std::ranges::fill(memory, std::byte());
  for (const auto &[name, address] : addresses) {
    const std::string &contents = module.variables.at(name).contents;
    std::memcpy(bytesAt(address), contents.data(), contents.size());
  }
}

const Code &DeviceProgram::kernel(const std::string &name) {
  if (const auto known = kernels.find(name); known != kernels.end())
    return known->second;
  const auto found = module.functions.find(name);
  if (found == module.functions.end() || !found->second.isKernel || found->second.scopes.empty())
    failForLackOf("the PTX of " + name);
  return kernels[name] = decodeKernel(module, found->second, addresses, capability);
}

} // namespace tiletune::inline runtime_emulator
