#pragma once

// A kernel as the emulator runs it. Each PTX statement has become one step or a few, which work on
// all the lanes of a warp at once.

#include "runtime/device/Device.h"
#include "runtime/emulator/machine/Lanes.h"

#include <cfenv>
#include <optional>
#include <utility>

namespace tiletune::inline runtime_emulator_machine {

class Warp;

/// A register, a constant or a temporary: 32 or 64 bits in each lane. Above a narrower type the
/// bits are undefined, except that a predicate is 0 or 1.
struct Slot {
  std::uint32_t index = 0;
  bool isWide = false;

  friend bool operator==(const Slot &, const Slot &) = default;
};

enum class StateSpace : std::uint8_t { Generic, Global, Shared, Local, Parameter };

// A global address is the host's. The other spaces lie at generic addresses that no host has.
inline constexpr unsigned windowShift = 60;
inline Address windowOf(StateSpace space) {
  return space <= StateSpace::Global ? 0 : Address{static_cast<std::uint8_t>(space)} << windowShift;
}
/// A shared address holds the rank of its block in the cluster from this bit on.
inline constexpr unsigned rankShift = 24;

struct MemoryOperand {
  StateSpace space = StateSpace::Generic;
  Slot base;
  std::uint64_t offset = 0;
};

/// Computes every lane of `result`, and never fails.
using LaneFunction = void (*)(void *result, const std::array<const void *, 4> &sources);
/// Returns false, having done nothing, if the lanes have to wait.
using Action = std::function<bool(Warp &, LaneMask)>;

struct Step {
  enum class Kind : std::uint8_t {
    Compute,
    Act,
    Jump,         ///< To `label`.
    JumpIndirect, ///< To the label in the first source.
    Exit,
  };
  Kind kind = Kind::Compute;
  bool isGuardNegated = false;
  bool startsStatement = false;
  int rounding = FE_TONEAREST;
  std::optional<Slot> guard;
  LaneFunction compute = nullptr;
  Slot result;
  std::array<Slot, 4> sources;
  std::uint32_t label = 0;
  std::uint32_t statement = 0;
  Action action;
};

struct Statement {
  std::string opcode;
  /// The registers, for the check that none is used while a wgmma writes it.
  std::vector<Slot> reads;
  std::vector<Slot> writes;
};

/// A value that is set when a warp starts.
struct SpecialRegister {
  enum class Kind : std::uint8_t {
    ThreadIndex,
    BlockSize,
    BlockIndex,
    GridSize,
    ClusterIndex,
    Clusters,
    ClusterSize,
    Rank,
    Lane,
    Warp,
    SharedBase, ///< Of the block, among the cluster's shared addresses.
  };
  Kind kind;
  unsigned axis = 0;
  Slot slot;
};

/// A place in the parameters or in shared memory.
struct Extent {
  std::size_t offset = 0;
  std::size_t bytes = 0; ///< 0 for dynamic shared memory.
};

struct Code {
  std::vector<Step> steps;
  std::vector<Statement> statements;
  std::vector<std::uint32_t> labels;        ///< The step of each. The kernel starts at the first.
  std::array<std::uint32_t, 2> slots{1, 0}; ///< How many are narrow, and how many wide.
  std::vector<std::pair<Slot, std::uint64_t>> constants;
  std::vector<SpecialRegister> specialRegisters;

  std::vector<Extent> parameters;
  std::vector<Extent> sharedVariables;
  std::size_t localBytes = 0; ///< Of each thread.
  unsigned clusterSize = 1;

  /// Every access covers whole, aligned pieces of this size.
  std::size_t globalGranule = 16;
  std::size_t sharedGranule = 16;
  bool hasAtomics = false; ///< Outside shared memory.
};

} // namespace tiletune::inline runtime_emulator_machine
