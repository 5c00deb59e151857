#include "benchmarks/search/Subjects.h"

#include "core/Error.h"
#include "tuner/formats/RecordFile.h"

#include <atomic>
#include <future>
#include <set>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

Recording readRecording(const fs::path &path, bool keepsMetrics) {
  Recording recording = readRecordFile(path, {}).at(0);
  if (!keepsMetrics)
    for (RecordedTrial &trial : recording.trials)
      trial.metrics.clear();
  return recording;
}

} // namespace

Subject::Subject(const fs::path &path, bool isHeldOut, bool keepsMetrics)
    : name(path.stem().stem()), isHeldOut(isHeldOut), recording(readRecording(path, keepsMetrics)),
      space(recording) {}

std::deque<Subject> readSubjects(const fs::path &folder, bool keepsMetrics) {
  std::set<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored))
    if (entry.path().extension() == ".gz")
      files.insert(entry.path());
  if (files.empty())
    throw InputError(folder.string() + " has no files named *.gz");
  std::deque<Subject> subjects;
  for (const fs::path &file : files)
    subjects.emplace_back(file, subjects.size() % 3 == 1, keepsMetrics);
  return subjects;
}

std::vector<SubjectRun> replayAll(const std::deque<Subject> &subjects, const ReplayOptions &options,
                                  const HistoryOf &historyOf) {
  std::vector<SubjectRun> runs(subjects.size() * seeds);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < subjects.size(); i = next++) {
      for (std::size_t seed = 0; seed < seeds; ++seed) {
        const std::vector<PastRun> history =
            historyOf ? historyOf(subjects[i], seed) : std::vector<PastRun>();
        ReplayOptions own = options;
        own.seed = seed;
        own.history = history;
        runs[(i * seeds) + seed] = {&subjects[i], subjects[i].space.replay(own)};
      }
    }
  };
  std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (std::future<void> &worker : workers)
    worker = std::async(std::launch::async, work);
  for (std::future<void> &worker : workers)
    worker.get();
  return runs;
}

} // namespace tiletune
