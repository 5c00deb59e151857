#include "runtime/emulator/EmulatedLaunch.h"

#include "runtime/emulator/machine/Faults.h"

namespace tiletune::inline runtime_emulator {
namespace {

std::vector<Region> withVariables(std::vector<Region> regions, const DeviceProgram &program,
                                  const Code &code, const Launch &launch) {
  std::ranges::copy(program.variables(), std::back_inserter(regions));
  for (Address rank = 0; rank < code.clusterSize; ++rank)
    for (const Extent &variable : code.sharedVariables)
      regions.push_back({"a buffer in shared memory",
                         windowOf(StateSpace::Shared) + (rank << rankShift) + variable.offset,
                         variable.bytes == 0 ? static_cast<std::size_t>(launch.dynamicSharedBytes)
                                             : variable.bytes,
                         Region::Kind::Shared});
  return regions;
}

} // namespace

EmulatedLaunch::EmulatedLaunch(DeviceProgram &program, const Launch &launch,
                               std::vector<Region> buffers, void *const *parameters)
    : code(program.kernel(launch.function)), launch(launch),
      deviceMemory(withVariables(std::move(buffers), program, code, launch), code.globalGranule,
                   code.sharedGranule),
      cluster(code, launch, deviceMemory, parameters) {
  if (launch.grid[0] % clusterSize() != 0)
    failKernel("the grid is no multiple of the cluster");
}

} // namespace tiletune::inline runtime_emulator
