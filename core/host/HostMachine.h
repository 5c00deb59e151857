#pragma once

// Only for the programs that link LLVM; `tune` learns of the machine from its runner.

#include "core/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"

#include <algorithm>
#include <vector>

namespace tiletune::inline core_host {

/// The CPU that this process runs on.
inline Machine hostMachine() {
  std::vector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  std::ranges::sort(features);
  return {Target::Cpu, llvm::sys::getHostCPUName().str(), llvm::sys::getProcessTriple(),
          llvm::join(features, ",")};
}

} // namespace tiletune::inline core_host
