#pragma once

// What the generators of attention for a GPU share.

#include "transforms/kernels/Frame.h"

namespace tiletune::kernels {

/// Sets a frame to one vector of a tile that may overhang both loops.
inline void enterTile(Frame &frame, Expr rowLoop, const Index &row, bool rowsOverhang,
                      Expr columnLoop, const Index &column, std::int64_t width,
                      bool columnsOverhang) {
  Emitter &emit = frame.emit;
  frame.bind(rowLoop, row);
  frame.bindLanes(columnLoop, Step(column, columnLoop, width, width));
  frame.restrictTo(rowsOverhang ? emit.within(row, rowLoop->extent()) : nullptr);
  if (columnsOverhang)
    frame.restrictTo(columnLoop->extent() % width == 0
                         ? emit.within(column, columnLoop->extent())
                         : emit.lanesWithin(column, 1, columnLoop->extent(), width));
}

/// Combines the lanes of `vector`, and then the neighbouring threads that share its row.
inline Value acrossRow(Emitter &emit, Value vector, std::int64_t threads,
                       llvm::function_ref<Value(Value, Value)> combine) {
  for (std::int64_t half = widthOf(vector) / 2; half > 0; half /= 2) {
    const Value low = emit.slice(vector, vector, 0, half);
    vector = combine(low, emit.slice(vector, vector, half, half));
  }
  for (std::int64_t distance = 1; distance < threads; distance *= 2)
    vector = combine(vector, emit.exchange(vector, distance));
  return emit.scalarOf(vector);
}

} // namespace tiletune::kernels
