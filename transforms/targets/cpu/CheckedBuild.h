#pragma once

#include <set>
#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace tiletune::inline transforms_targets_cpu {

/// Makes an optimized kernel call the hooks of core/AccessHooks.h. Returns the names of the
/// instructions whose accesses it cannot report.
std::set<std::string> addAccessHooks(llvm::Module &module);

} // namespace tiletune::inline transforms_targets_cpu
