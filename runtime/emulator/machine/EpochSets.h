#pragma once

#include "runtime/emulator/machine/Lanes.h"
#include "runtime/emulator/machine/VectorClock.h"

#include <array>

namespace tiletune::inline runtime_emulator_machine {

inline constexpr unsigned maxThreadsPerBlock = 1024;

/// Who makes an access, and what is ordered before it.
struct Accessor {
  std::uint32_t cluster = 0; ///< The number of its first block, plus 1.
  std::uint16_t thread = 0;  ///< Plus `maxThreadsPerBlock` times its block's rank.
  Epoch epoch;
  const VectorClock *seen = nullptr;
  /// For a thread, the last epoch of its warp in which it synchronized with each lane. Null for the
  /// async proxy.
  const std::array<std::uint32_t, warpSize> *laneSyncedAt = nullptr;
  /// For a read, that it is the async proxy's. For a write, that such a read needs a fence after
  /// it.
  bool needsFence = false;

  bool isThread() const { return laneSyncedAt != nullptr; }
};

/// The sets of epochs in which locations were last accessed. Most locations share a few sets, so a
/// set is a linked list that is never changed, and remembers the answers for the current accessor.
class EpochSets {
public:
  using Set = std::uint32_t;
  static constexpr Set empty = 0;

  void clear() { nodes.assign(1, {}); }
  /// Must be called when anything but the accessor's thread changes.
  void changeAccessor() { ++stamp; }

  Epoch newest(Set set) const { return nodes[set].epoch; }
  /// The part of `set` that starts with an epoch which is not ordered before `by`; empty if there
  /// is none. A thread's own warp is left out.
  Set unordered(Set set, const Accessor &by) {
    Node &node = nodes[set];
    if (node.checkedAt != stamp) {
      node.checkedAt = stamp;
      node.unordered = findUnordered(set, by);
    }
    return node.unordered;
  }
  /// The epoch of `by`, and those of `set` that are not ordered before it.
  Set with(Set set, const Accessor &by) {
    return nodes[set].extendedAt == stamp ? nodes[set].extended : extend(set, by);
  }

private:
  struct Node {
    Epoch epoch;
    Set next = empty;
    bool needsFence = false;
    Set unordered = empty;
    Set extended = empty;
    std::uint64_t checkedAt = 0;
    std::uint64_t extendedAt = 0;
  };

  Set findUnordered(Set set, const Accessor &by) const;
  Set extend(Set set, const Accessor &by);
  Set withoutOrdered(Set set, const Accessor &by);

  std::vector<Node> nodes{1};
  std::uint64_t stamp = 1;
};

} // namespace tiletune::inline runtime_emulator_machine
