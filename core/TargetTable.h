#pragma once

// What differs between the targets, and between the architectures of a GPU target.

#include "core/Kernel.h"
#include "core/Signature.h"
#include "core/Target.h"
#include "core/Value.h"

#include <span>

namespace tiletune::inline core {

struct TargetInfo {
  Target target;
  std::string_view name;
  /// Whether its kernels are lists of launches, which an emulator can check without the device.
  bool isGpu;
  std::string_view archPrefix;   ///< Starts the names of its architectures; empty for the CPU.
  std::string_view defaultArch;  ///< Where no device says; empty for the CPU.
  std::string_view assembly;     ///< The extension of a file of its assembly.
  std::string_view copyFunction; ///< What a kernel's bandwidth is compared with.
};

std::span<const TargetInfo> allTargets();
const TargetInfo &infoOf(Target target);
/// Throws InputError unless `name` is a target's.
Target parseTarget(std::string_view name);
/// The target that has an architecture of this name; the CPU unless another has its prefix.
Target targetOfArch(std::string_view arch);

/// One GPU architecture. The figures are those of the CUDA C++ Programming Guide's table of compute
/// capabilities.
struct GpuInfo {
  int capability = 0; ///< As in 90.
  std::int64_t sharedBytesPerSm = 0;
  std::int64_t maxSharedBytesPerBlock = 0; ///< With the opt-in for dynamic shared memory.
  std::int64_t maxThreadsPerSm = 0;
  // The operations of one multiprocessor in a cycle, of which a multiply-add is two.
  int f64PerCycle = 0;
  int f32PerCycle = 0;
  int f16PerCycle = 0; ///< On tensor cores if it has any, with dense operands.
  std::int64_t warpSize = 32;
  std::int64_t maxThreadsPerBlock = 1024;
  std::int64_t registersPerSm = 65536;
  Dim3 maxGrid = {INT32_MAX, 65535, 65535};
  Dim3 maxBlock = {1024, 1024, 64};
  bool hasWgmma = false; ///< Only sm_90a has. It has TMA and clusters too.

  bool hasAsyncCopy() const { return capability >= 80; }
  /// Whether it has mma.sync in the shape m16n8k16.
  bool hasTensorCores() const { return capability >= 80; }
  double operationsPerCycle(ElementType type) const;
};

/// For a name such as "sm_90a". An architecture that is newer than the table gets the figures of
/// the latest before it. Throws InputError for any other name.
GpuInfo gpuInfoOf(std::string_view arch);

/// The architecture that kernels are compiled for on a GPU of that compute capability, as in 90.
std::string archOfCapability(int capability);

/// The names that a space file's expressions may use for the limits of `machine`. An empty
/// architecture stands for the target's default.
Bindings limitsOf(const Machine &machine);

} // namespace tiletune::inline core
