#pragma once

// How an x86 CPU reports the instruction sets that a compiled kernel can use.

#include "core/Target.h"

#include <vector>

namespace tiletune::inline runtime_host {

#ifdef __x86_64__
inline constexpr bool hostIsX86 = true;
#else
inline constexpr bool hostIsX86 = false;
#endif

/// A CPU has the feature if `(CPUID(leaf, subleaf)[word] & mask) >= least`, and the operating
/// system saves the feature's registers, which XCR0 shows by the bits of `state`.
struct CpuidTest {
  std::string_view feature; ///< As LLVM names it.
  std::uint32_t leaf;
  std::uint32_t subleaf;
  int word; ///< EAX, EBX, ECX or EDX, from 0.
  std::uint32_t mask;
  std::uint32_t least;
  std::uint32_t state;
};

/// The tests for those of LLVM's `features` that are instruction sets of a kernel. Tuning hints
/// have none. Nor have system features such as sgx, which firmware and hypervisors often hide.
std::vector<CpuidTest> cpuidTestsFor(const std::vector<std::string> &features);

/// Those of the same instruction sets that a runner has reported `host` to lack.
std::vector<std::string_view> missingInstructionSets(const std::vector<std::string> &features,
                                                     const Machine &host);
/// Those that this process cannot use.
std::vector<std::string_view> missingInstructionSets(const std::vector<std::string> &features);

} // namespace tiletune::inline runtime_host
