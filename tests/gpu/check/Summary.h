#pragma once

#include "tests/gpu/check/Step.h"

#include <mutex>

namespace tiletune {

/// The verdicts so far. Each is printed at once, and the file is written anew, with every step that
/// has not ended shown as not run. So the file is true whenever the check is killed.
class CheckSummary {
public:
  explicit CheckSummary(std::filesystem::path file) : file(std::move(file)) {}

  /// Announces a step, and returns its number.
  std::size_t expect(const std::string &part, const std::string &name);
  void add(std::size_t step, const Line &line);
  void end(std::size_t step);
  /// Adds a sentence above the verdicts.
  void remark(const std::string &text);

  bool has(Verdict verdict) const;
  bool hasFailed(std::size_t step) const;
  /// Prints the failures and misses once more, and the totals.
  void printEnd() const;

private:
  struct Entry {
    std::string part;
    std::string name;
    std::vector<Line> lines;
    bool ended = false;

    std::vector<Line> shownLines() const;
  };

  std::string format(std::size_t step, const Line &line) const;
  std::string totals() const;
  void save() const;

  std::filesystem::path file;
  std::string remarks;
  std::vector<Entry> entries;
  mutable std::mutex mutex;
};

} // namespace tiletune
