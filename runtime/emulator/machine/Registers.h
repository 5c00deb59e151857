#pragma once

#include "runtime/emulator/machine/Code.h"

namespace tiletune::inline runtime_emulator_machine {

/// The slots of one warp.
class Registers {
public:
  explicit Registers(const Code &code) : narrow(code.slots[0]), wide(code.slots[1]) {
    for (const auto &[slot, value] : code.constants)
      for (unsigned lane = 0; lane < warpSize; ++lane)
        set(slot, lane, value);
  }

  std::uint64_t get(Slot slot, unsigned lane) const {
    return slot.isWide ? wide[slot.index].lanes[lane] : narrow[slot.index].lanes[lane];
  }
  void set(Slot slot, unsigned lane, std::uint64_t value) {
    if (slot.isWide)
      wide[slot.index].lanes[lane] = value;
    else
      narrow[slot.index].lanes[lane] = static_cast<std::uint32_t>(value);
  }
  /// Of a narrow slot.
  std::array<std::uint32_t, warpSize> &words(Slot slot) { return narrow[slot.index].lanes; }
  void *data(Slot slot) {
    return slot.isWide ? static_cast<void *>(&wide[slot.index]) : &narrow[slot.index];
  }

  /// The lanes in which a predicate holds.
  LaneMask whereTrue(Slot predicate) const {
    static constexpr auto bits = [] {
      std::array<LaneMask, warpSize> each{};
      for (unsigned lane = 0; lane < warpSize; ++lane)
        each[lane] = 1U << lane;
      return each;
    }();
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      lanes |= (0 - narrow[predicate.index].lanes[lane]) & bits[lane];
    return lanes;
  }

  /// Runs a step of the kind Compute.
  void compute(const Step &step, LaneMask lanes) {
    const std::array<const void *, 4> sources = {data(step.sources[0]), data(step.sources[1]),
                                                 data(step.sources[2]), data(step.sources[3])};
    if (lanes == allLanes && step.rounding == FE_TONEAREST)
      step.compute(data(step.result), sources);
    else
      computeWithCare(step, lanes, sources);
  }

private:
  template <typename Word>
  struct alignas(64) Row {
    std::array<Word, warpSize> lanes{};
  };

  void computeWithCare(const Step &step, LaneMask lanes,
                       const std::array<const void *, 4> &sources) {
    if (step.rounding != FE_TONEAREST)
      std::fesetround(step.rounding);
    step.compute(step.result.isWide ? static_cast<void *>(&wideResult) : &narrowResult, sources);
    if (step.rounding != FE_TONEAREST)
      std::fesetround(FE_TONEAREST);
    forLanes(lanes, [&](unsigned lane) {
      set(step.result, lane,
          step.result.isWide ? wideResult.lanes[lane] : narrowResult.lanes[lane]);
    });
  }

  Row<std::uint32_t> narrowResult;
  Row<std::uint64_t> wideResult;
  std::vector<Row<std::uint32_t>> narrow;
  std::vector<Row<std::uint64_t>> wide;
};

} // namespace tiletune::inline runtime_emulator_machine
