#include "transforms/targets/cpu/CpuFeatures.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

namespace tiletune::inline transforms_targets_cpu {

std::vector<std::string> resolveCpuFeatures(const Machine &machine) {
  const llvm::Triple triple(machine.triple);
  std::string error;
  const std::unique_ptr<llvm::MCSubtargetInfo> cpu(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createMCSubtargetInfo(triple, machine.arch, machine.features));
  std::vector<std::string> names;
  for (const llvm::SubtargetFeatureKV &feature : cpu->getEnabledProcessorFeatures())
    names.emplace_back(feature.Key);
  return names;
}

} // namespace tiletune::inline transforms_targets_cpu
