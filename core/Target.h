#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tiletune::inline core {

enum class Target : std::uint8_t { Cpu, Cuda };
enum class CacheMode : std::uint8_t { Cold, Warm };

std::string_view nameOf(Target target);
inline std::string_view nameOf(CacheMode mode) { return mode == CacheMode::Cold ? "cold" : "warm"; }

/// What to generate code for.
struct Machine {
  Target target = Target::Cpu;
  std::string arch;     ///< "znver3" or "sm_90".
  std::string triple;   ///< For a CPU.
  std::string features; ///< For a CPU, as LLVM spells them: "+avx2,-avx512f".
  friend bool operator==(const Machine &, const Machine &) = default;
};

/// What a runner reports of the device that it has opened.
struct DeviceInfo {
  std::string name;
  std::string driver; ///< Empty for a CPU.
  Machine machine;
  Machine host;                  ///< The CPU that computes the reference.
  int threads = 0;               ///< The most that a CPU kernel may use; 0 for a GPU.
  int cudaVersion = 0;           ///< The newest CUDA that the driver supports, as in 13000.
  std::int64_t cacheBytes = 0;   ///< The last-level cache.
  double peakBytesPerSecond = 0; ///< The memory's rated bandwidth; 0 if unknown.
  std::string hostName;
  int multiprocessors = 0; ///< Those of a GPU that this process may use.
  bool isEmulated = false;
};

} // namespace tiletune::inline core
