#pragma once

#include "runtime/device/Device.h"
#include "runtime/emulator/DeviceProgram.h"

namespace tiletune::inline runtime_emulator {

struct EmulationOptions {
  bool allBlocks = false; ///< Whether every block runs, however large the launch.
  /// With `allBlocks` it is called after each block, so that a timeout holds for one block.
  std::function<void()> alive;
};

/// Emulates one kernel's launches, on one set of data after another. Throws KernelFailure.
class KernelCheck {
public:
  KernelCheck(Kernel given, int capability, EmulationOptions options);

  bool isFor(const Kernel &other) const;

  /// Of a large launch only a sample of the blocks is checked for races. If the last launch is too
  /// large even to run, the outputs of its other blocks are filled in from the reference, so that
  /// the comparison covers just the blocks that ran.
  Checked run(std::vector<Argument> arguments);
  /// The same without race detection or counts. Of a launch that `run` had to sample, it samples
  /// fewer blocks.
  void runAgain(std::vector<Argument> arguments);

private:
  DeviceProgram &freshProgram();

  Kernel kernel;
  int capability;
  EmulationOptions options;
  std::optional<DeviceProgram> loaded;
  std::vector<bool> wasWhollyChecked; ///< For each launch, in the last `run`.
};

} // namespace tiletune::inline runtime_emulator
