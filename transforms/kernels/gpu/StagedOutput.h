#pragma once

#include "transforms/kernels/gpu/ContractionTiles.h"
#include "transforms/kernels/gpu/TmaTile.h"

namespace tiletune::kernels {

/// Stores the results of one consumer by TMA, 64 rows of 128 bytes at a time. It fills one panel in
/// shared memory while another is being stored.
class StagedOutput {
public:
  static constexpr std::int64_t panelBytes = wgmmaRows * 128;
  static constexpr std::int64_t bytes = 2 * panelBytes;

  /// Whether tiles of so many columns can be stored so.
  static bool suits(const Contraction &contraction, std::int64_t columns);

  StagedOutput(Emitter &emit, const Contraction &contraction);

  /// For every thread of a consumer, with the `pairs` of 64 rows. The panels lie at `address`.
  void store(OutputTile &tile, const Task &task, OutputTile::Places places, ArrayRef<Value> pairs,
             const Index &address, const Index &consumer, const Index &member);
  /// Before the block ends.
  void drain(const Index &member) const { wait(member, 0); }

private:
  void wait(const Index &member, int storesLeft) const;
  void fill(const Index &panel, OutputTile::Places places, const Values &values,
            const Index &member) const;

  Emitter &emit;
  const Contraction &contraction;
  std::int64_t panelColumns;
  TmaTile staging;
};

} // namespace tiletune::kernels
