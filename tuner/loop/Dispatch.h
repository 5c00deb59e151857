#pragma once

#include "tuner/loop/BackgroundJobs.h"
#include "tuner/loop/Search.h"

namespace tiletune {

/// A loop's search where there are several runners. In batches they would wait for the compiler,
/// for the strategy and for the slowest among them; here each always has its next kernel waiting.
class TrialStream {
public:
  explicit TrialStream(TrialLoop &loop) : loop(loop) {}

  /// Whatever ends it, the trials that have ended are stored.
  void run();

private:
  struct Candidate {
    Config config;
    Build build;
  };

  void choose();
  void built(Candidate candidate);
  void measure(Candidate candidate);
  void measured(const Candidate &candidate, const Evaluation &verdict);
  void record(const Candidate &candidate, const Evaluation &verdict);

  TrialLoop &loop;
  std::size_t building = 0;
  std::size_t measuring = 0;
  std::deque<Candidate> ready;
  /// For each kernel that is ready or being measured, the others with its digest.
  std::map<std::string, std::vector<Candidate>> twins;
  std::vector<Config> untold;
  BackgroundJobs jobs;
};

} // namespace tiletune
