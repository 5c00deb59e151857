#pragma once

// What reductions share between the CPU and the GPU.

#include "transforms/kernels/Options.h"
#include "transforms/kernels/Transfer.h"

namespace tiletune::kernels {

/// A computation that folds a term into each result with one associative op. Two of its loops are
/// tiled: the innermost of the results, and the innermost that reduces.
struct Reduction {
  static llvm::Expected<Reduction> create(Computation computation);
  /// Sends the results of `computation` to the workspace, one set for each iteration of the loop
  /// `part`. Returns the reduction that combines the sets, and that takes over the initial value
  /// and the epilogue. The body must end in an op that has a neutral element.
  static Reduction ofParts(Emitter &emit, Computation &computation, unsigned part);

  Computation computation;
  Value term; ///< In the body. If null, the only input is the term.
  mlir::Operation *combiner = nullptr;
  mlir::TypedAttr neutral;
  unsigned kept = 0;
  unsigned reduced = 0;
  /// A loop that tells which part of `reduced` to run; each part has `partSize` iterations.
  unsigned part = 0;
  std::int64_t partSize = 0;

  /// Whether vectors run along the reduced loop, and not along the results.
  bool alongRows() const { return computation.inputs.front().stride(kept) != 1; }
  /// The widest vector that `bits` and the extent allow.
  std::int64_t widthFor(std::int64_t bits) const;

  /// Cuts the reduced loop into at most `parts` parts, multiples of `step`, whose results go to the
  /// workspace. If that gives several, returns the reduction that finishes them.
  std::optional<Reduction> split(Emitter &emit, std::int64_t parts, std::int64_t step);

  /// For each loop, how many tasks share it out: `kept` goes in tiles, and none that reduces.
  Sizes taskCounts(std::int64_t tile) const;
  /// Runs `body` for each `step` iterations of this part of the reduced loops. It learns how many
  /// of those iterations exist, which is fewer only at the end.
  using Step = llvm::function_ref<Values(const Point &, std::int64_t, Values)>;
  Values sweep(Emitter &emit, const Point &point, std::int64_t step, const Values &accumulators,
               Step body, unsigned loop = 0) const;

  Value termAt(Emitter &emit, const Point &point, const Lanes &lanes, const Edges &edges) const;
  /// Like termAt, but neutral beyond the end of the reduced loop, and outside `edges`.
  Value lastTermAt(Emitter &emit, const Point &point, const Lanes &lanes, const Edges &edges) const;
  Value combine(Emitter &emit, Value a, Value b) const { return emit.apply(combiner, {a, b}); }
  /// Combines all lanes of `vectors` into one, or only the vectors if not `lanesToo`.
  Value fold(Emitter &emit, ArrayRef<Value> vectors, bool lanesToo) const;
  /// Combines `total` with the initial value, and writes the result.
  void finish(Emitter &emit, Value total, const Point &point, const Edges &edges) const;
};

/// Emits the launches of a reduction, with options that reduceOnGpu accepts.
void runOnGpu(Emitter &emit, Reduction reduction, const ReduceOptions &options);

} // namespace tiletune::kernels
