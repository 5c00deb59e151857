#pragma once

#include "runtime/emulator/instructions/Symbols.h"
#include "runtime/emulator/machine/EmulatedMemory.h"

namespace tiletune::inline runtime_emulator {

/// A module of PTX, loaded into the emulator. Throws KernelFailure.
class DeviceProgram {
public:
  /// `capability` is that of the emulated GPU, as in 90.
  DeviceProgram(std::string_view ptx, int capability);

  const Code &kernel(const std::string &name);
  /// Those in global memory.
  const std::vector<Region> &variables() const { return regions; }
  /// Gives them their first contents again.
  void resetVariables();

private:
  PtxModule module;
  int capability;
  std::vector<std::byte> memory;
  GlobalAddresses addresses;
  std::vector<Region> regions;
  std::map<std::string, Code> kernels;
};

} // namespace tiletune::inline runtime_emulator
