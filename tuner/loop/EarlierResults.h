#pragma once

#include "results/StudyStore.h"

#include <map>

namespace tiletune::inline tuner_loop {

/// Covers all that decides a kernel's measurement, apart from the kernel's code.
std::string measurementKeyOf(const std::string &deviceDigest, const std::string &referenceDigest);

/// The trials of the earlier studies whose measurements hold for this one too: those of the same
/// problem with the same measurement key. They differ in the text of the MLIR or in the compiler,
/// neither of which matters to a kernel whose code is the same.
class EarlierResults {
public:
  explicit EarlierResults(StudyStore &store) : store(store) {}

  /// Whether `load` could find any. It takes no reference to tell.
  bool mayHaveAny() const { return !store.relatedStudies().empty(); }
  void load(const std::string &measurementKey);

  /// The last of those studies; it has the id 0 if there is none.
  const Study &latestStudy() const { return latest; }
  /// Its trials, oldest first.
  const std::vector<Trial> &latestTrials() const { return trials; }
  /// The last trial in which this code was run; null if there is none.
  const Trial *findByKernel(const std::string &digest) const;

private:
  StudyStore &store;
  Study latest;
  std::vector<Trial> trials;
  std::map<std::string, Trial> byKernel;
};

} // namespace tiletune::inline tuner_loop
