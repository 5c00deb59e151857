#pragma once

#include "core/AccessHooks.h"

#include <optional>
#include <vector>

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace tiletune::inline transforms_targets_cpu {

struct LaneAccess {
  accesshooks::Use use = accesshooks::Use::Read;
  llvm::Value *address = nullptr;   ///< Of the first lane, or a vector with one for each lane.
  llvm::Value *laneBytes = nullptr; ///< An integer.
  llvm::Value *mask = nullptr;      ///< A vector of i1; null for a single lane.
};

/// The accesses that `instruction` itself makes, in order; nothing for an intrinsic or for inline
/// assembly whose accesses are unknown. It may insert address arithmetic before the instruction.
std::optional<std::vector<LaneAccess>> accessesOf(llvm::Instruction &instruction);

} // namespace tiletune::inline transforms_targets_cpu
