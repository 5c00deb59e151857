#pragma once

#include "transforms/fusion/Rules.h"
#include "transforms/kernels/Frame.h"

namespace tiletune::kernels {

/// The steps of an online softmax, on f32 scalars or vectors. A NaN among the scores need not reach
/// the maximum, since it reaches the sum.
struct OnlineSoftmax {
  Emitter &emit;

  Value larger(Value maximum, Value score) const {
    return emit.select(emit.isGreater(score, maximum), score, maximum);
  }
  /// What the scores are lowered by: zero for as long as all are masked.
  Value shiftFor(Value maximum) const {
    return emit.orZero(maximum, emit.equals(maximum, -INFINITY));
  }
  /// A result that is too small for a normal float may be zero.
  Value weightOf(Value score, Value shift) const {
    return emit.exponential(emit.compute("arith.subf", {score, shift}));
  }
  /// What the weighted values are multiplied by.
  Value normalizerFor(Value sum, const fusion::AttentionForm &form) const {
    const Value one = emit.constant(form.kernel.graph->types.getF32FloatAttr(1));
    const Value inverse = emit.compute("arith.divf", {one, sum});
    return form.zeroesMaskedRows ? emit.orZero(inverse, emit.equals(sum, 0)) : inverse;
  }
};

/// Whether any score may be unmasked among `queries` from `firstQuery` on, and `keys` from
/// `firstKey` on. Null if all tiles have to be computed.
inline Value hasUnmaskedScores(const Frame &frame, const fusion::AttentionForm &form,
                               const Index &firstQuery, std::int64_t queries, const Index &firstKey,
                               std::int64_t keys) {
  Value any;
  for (Expr index : form.unmasked) {
    Frame corner(&frame);
    corner.bind(form.query,
                firstQuery + (fusion::strideOf(index, form.query) > 0 ? queries - 1 : 0));
    corner.bind(form.key, firstKey + (fusion::strideOf(index, form.key) > 0 ? keys - 1 : 0));
    any = frame.emit.both(any, frame.emit.within(corner.indexOf(index), INT32_MAX));
  }
  return any;
}

} // namespace tiletune::kernels
