#pragma once

// A block whose first warpgroup loads, and whose others compute. They hand the stages of a ring in
// shared memory to and fro through mbarriers.

#include "transforms/kernels/gpu/Wgmma.h"

namespace tiletune::kernels {

inline constexpr std::int64_t maxHopperSharedBytes = std::int64_t{227} * 1024;

/// A stage, and the parity of the number of times that the ring has gone round.
struct RingPosition {
  Index stage;
  Index phase;
};

class StageRing {
public:
  static constexpr std::int64_t bytesPerStage = 16;

  /// Its mbarriers lie at the shared address `address`. A stage is free again once the consumers of
  /// all `clusterSize` blocks have released it.
  StageRing(Emitter &emit, const Index &address, std::int64_t stages, std::int64_t consumers,
            std::int64_t clusterSize = 1)
      : emit(emit), address(address), stages(stages), consumers(consumers),
        clusterSize(clusterSize) {}

  /// For one thread, before the block's first barrier.
  void initialize() const;
  RingPosition next(const RingPosition &position) const;
  Values carry(const RingPosition &position) const {
    return {emit.valueOf(position.stage), emit.valueOf(position.phase)};
  }
  RingPosition carried(ArrayRef<Value> values) const {
    return {emit.indexOf(values[0]), emit.indexOf(values[1])};
  }

  /// For the producer's one thread: waits until the stage is free. Returns the mbarrier on which
  /// loads of `bytes` must complete.
  Index acquire(const RingPosition &position, std::int64_t bytes) const;
  // For every thread of a consumer.
  void awaitLoads(const RingPosition &position) const;
  void release(const Index &stage, const Index &member) const;

private:
  Index full(const Index &stage) const { return address + (stage * 8); }
  Index empty(const Index &stage) const { return address + ((stage + stages) * 8); }
  void wait(const Index &mbarrier, const Index &parity) const;

  Emitter &emit;
  Index address;
  std::int64_t stages;
  std::int64_t consumers;
  std::int64_t clusterSize;
};

struct Warpgroups {
  std::int64_t consumers = 1;
  std::int64_t clusterSize = 1;
  /// Whether two consumers get the registers that the producer does not need.
  bool handsOverRegisters = false;

  /// Emits the threads of a block. One runs `initialize`, and then one runs `produce`. `consume`
  /// gets the number of its consumer, and of its thread in that.
  void run(Emitter &emit, Emitter::Callback<void()> initialize, Emitter::Callback<void()> produce,
           Emitter::Callback<void(const Index &, const Index &)> consume) const;
};

/// A barrier for the threads of one consumer.
void meetInWarpgroup(Emitter &emit, const Index &consumer);

} // namespace tiletune::kernels
