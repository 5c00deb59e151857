#pragma once

#include "tuner/loop/LoopOptions.h"

namespace tiletune::inline tuner_loop {

/// Keeps a study's roofline. The device's limits are measured once for a database.
class LimitTracker {
public:
  LimitTracker(Evaluator &evaluator, StudyStore &store)
      : evaluator(evaluator), store(store), current(store.study().roofline) {}

  const Roofline &roofline() const { return current; }
  /// Comes after the evaluator's `prepare`.
  void prepare(const Work &work);
  /// The machine may have been busy while its limits were measured. So if `time` is at the limit
  /// or beyond, they are measured again, a few times at most.
  void review(Micros time);

private:
  Evaluator &evaluator;
  StudyStore &store;
  Roofline current;
  int reviewsLeft = 0;
};

} // namespace tiletune::inline tuner_loop
