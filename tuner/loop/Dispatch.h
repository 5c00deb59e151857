#pragma once

// The two ways to take a search's candidates through the compiler and the runners. Each returns
// when the budget or the space is spent. Whatever ends it, the trials that have ended are stored.

#include "tuner/loop/Retiming.h"

namespace tiletune::inline tuner_loop {

/// For one runner. A batch is compiled before any of it is timed, so that the two never compete for
/// the CPU. The strategy picks each kernel to time with all results so far, from this batch and
/// from what it has passed over before.
void dispatchInBatches(Evaluator &evaluator, const LoopOptions &options, Search &search,
                       FullVerification &verification, Retiming &retiming);

/// For several runners, which in batches would wait for the compiler, for the strategy and for the
/// slowest among them. Here each always has its next kernel waiting.
void dispatchPipelined(Evaluator &evaluator, const LoopOptions &options, Search &search,
                       FullVerification &verification, Retiming &retiming);

} // namespace tiletune::inline tuner_loop
