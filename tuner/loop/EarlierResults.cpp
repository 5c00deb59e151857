#include "tuner/loop/EarlierResults.h"

#include "core/Digest.h"

namespace tiletune::inline tuner_loop {

std::string measurementKeyOf(const std::string &deviceDigest, const std::string &referenceDigest) {
  return digest({deviceDigest, referenceDigest});
}

void EarlierResults::load(const std::string &measurementKey) {
  for (const Study &study : store.relatedStudies()) {
    if (study.measurementKey != measurementKey)
      continue;
    std::vector<Trial> found = store.trialsOf(study.id);
    for (const Trial &trial : found)
      // A verdict of the stage "check" is the emulator's, and holds only while its own study does.
      if (!trial.kernel.empty() && trial.status != Status::Duplicate && trial.stage != "check")
        byKernel.try_emplace(trial.kernel, trial);
    if (latest.id == 0 && !found.empty()) {
      latest = study;
      trials = std::move(found);
    }
  }
}

const Trial *EarlierResults::findByKernel(const std::string &digest) const {
  const auto found = byKernel.find(digest);
  return found == byKernel.end() ? nullptr : &found->second;
}

} // namespace tiletune::inline tuner_loop
