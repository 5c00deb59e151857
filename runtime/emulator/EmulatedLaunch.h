#pragma once

#include "runtime/emulator/DeviceProgram.h"
#include "runtime/emulator/machine/Cluster.h"

namespace tiletune::inline runtime_emulator {

/// Runs the clusters of one launch, one at a time. Without clusters, each block counts as one.
/// Throws KernelFailure.
class EmulatedLaunch {
public:
  /// `buffers` are the first regions of `memory()`. `parameters` are as for cuLaunchKernel.
  EmulatedLaunch(DeviceProgram &program, const Launch &launch, std::vector<Region> buffers,
                 void *const *parameters);

  std::int64_t clusterSize() const { return code.clusterSize; }
  std::int64_t clusters() const {
    return launch.grid[0] * launch.grid[1] * launch.grid[2] / clusterSize();
  }
  /// They are counted with x changing fastest.
  void runCluster(std::int64_t number, CheckLevel level, AccessCounts &counts) {
    cluster.run(number, level, counts);
  }
  const EmulatedMemory &memory() const { return deviceMemory; }

private:
  const Code &code;
  const Launch &launch;
  EmulatedMemory deviceMemory;
  Cluster cluster;
};

} // namespace tiletune::inline runtime_emulator
