#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tiletune::inline core {

/// CPU code exports `void tiletune_entry(void **operands)`. Each entry points to a buffer or to a
/// scalar's value; the last one points to the workspace.
inline constexpr const char *cpuEntrySymbol = "tiletune_entry";

/// CPU code imports `void tiletune_parallel_for(int64_t count, Body body, void *context)`, where
/// `void body(void *context, int64_t begin, int64_t end)` runs the chunks in [begin, end).
inline constexpr const char *parallelForSymbol = "tiletune_parallel_for";

/// CPU code that packs constant operands into its workspace imports `int tiletune_phase(void)`,
/// which returns the Phase to run.
inline constexpr const char *phaseSymbol = "tiletune_phase";
enum class Phase : std::uint8_t { Both, Prepare, RunPrepared };

/// Every buffer that a kernel receives starts at a multiple of this many bytes.
inline constexpr std::int64_t bufferAlignment = 64;

using Dim3 = std::array<std::int64_t, 3>;

/// How TMA sees an operand: the arguments of cuTensorMapEncodeTiled. The innermost dimension is
/// first.
struct TensorMap {
  int operand = 0; ///< As in Launch::operands.
  std::int64_t offsetBytes = 0;
  int elementBytes = 1;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides; ///< In bytes, of all dimensions but the first.
  std::vector<std::int64_t> box;
  int swizzleBytes = 0;

  /// A CUtensorMapDataType. TMA only moves the elements, so an unsigned integer stands for any
  /// type.
  int dataType() const { return elementBytes / 2; }
  /// A CUtensorMapSwizzle.
  int swizzleMode() const { return swizzleBytes == 128 ? 3 : swizzleBytes / 32; }
};

/// One CUDA launch, with the resources that ptxas reports for it.
struct Launch {
  std::string function;
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  std::int64_t dynamicSharedBytes = 0;
  /// For each parameter, its index among the signature's operands; one past them is the workspace.
  std::vector<int> operands;
  /// The extents of the loops that were folded into the grid's x, slowest first; else empty.
  std::vector<std::int64_t> tiles;
  int registers = 0;
  int spillBytes = 0;
  int staticSharedBytes = 0;
  /// The widths of the accesses to global memory in the PTX, ascending.
  std::vector<int> loadBits;
  std::vector<int> storeBits;
  std::vector<TensorMap> tensorMaps; ///< The parameters that follow `operands`.
  int clusterSize = 1;               ///< In blocks along x. The code says so too.
};

/// What is known of a kernel's code before it runs, by name. docs/search.md lists the names.
using CodeMetrics = std::map<std::string, double>;

/// A compiled candidate.
struct Kernel {
  std::string code;             ///< An ELF object for a CPU, a cubin for CUDA.
  std::vector<Launch> launches; ///< In order; none for a CPU.
  std::int64_t workspaceBytes = 0;
  /// If it was asked for, what the host checks each memory access with: a CUDA kernel's PTX for the
  /// emulator, or a CPU kernel's build for Device::checkAccesses.
  std::string hostCode;
  CodeMetrics metrics; ///< Only in a kernel that has just been compiled.

  /// Equal for kernels with the same code and launch shape.
  std::string digest() const;
};

} // namespace tiletune::inline core
