#include "tests/gpu/check/Summary.h"

#include "core/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace tiletune {
namespace {

/// A closed terminal must not keep the files from being written, so errors are ignored.
void print(const std::string &text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

} // namespace

std::vector<Line> CheckSummary::Entry::shownLines() const {
  std::vector<Line> shown = lines;
  if (!ended)
    shown.push_back({Verdict::Unfinished, "the check ended first"});
  return shown;
}

std::size_t CheckSummary::expect(const std::string &part, const std::string &name) {
  const std::scoped_lock lock(mutex);
  entries.push_back({part, name});
  return entries.size() - 1;
}

void CheckSummary::add(std::size_t step, const Line &line) {
  const std::scoped_lock lock(mutex);
  entries.at(step).lines.push_back(line);
  print(format(step, line));
  save();
}

void CheckSummary::end(std::size_t step) {
  const std::scoped_lock lock(mutex);
  entries.at(step).ended = true;
  save();
}

void CheckSummary::remark(const std::string &text) {
  const std::scoped_lock lock(mutex);
  remarks += text + "\n";
  print(text + "\n");
  save();
}

bool CheckSummary::has(Verdict verdict) const {
  const std::scoped_lock lock(mutex);
  return std::ranges::any_of(entries, [&](const Entry &entry) {
    return std::ranges::count(entry.shownLines(), verdict, &Line::verdict) > 0;
  });
}

bool CheckSummary::hasFailed(std::size_t step) const {
  const std::scoped_lock lock(mutex);
  return std::ranges::count(entries.at(step).lines, Verdict::Failed, &Line::verdict) > 0;
}

void CheckSummary::printEnd() const {
  const std::scoped_lock lock(mutex);
  print("\n");
  for (std::size_t step = 0; step < entries.size(); ++step)
    for (const Line &line : entries[step].lines)
      if (line.verdict == Verdict::Failed || line.verdict == Verdict::Missed)
        print(format(step, line));
  print(totals());
}

std::string CheckSummary::format(std::size_t step, const Line &line) const {
  constexpr std::array words = {"passed", "measured", "MISSED", "FAILED", "not run", "NOT RUN"};
  const Entry &entry = entries[step];
  std::string detail(trim(line.detail));
  std::ranges::replace(detail, '\n', ' ');
  return fmt::format("{:<9}{:03} {:<10}{}: {}\n", words.at(static_cast<std::size_t>(line.verdict)),
                     step, entry.part, line.label.empty() ? entry.name : line.label,
                     printable(abbreviate(detail, 600)));
}

std::string CheckSummary::totals() const {
  std::map<Verdict, int> counts;
  Words unfinished;
  for (const Entry &entry : entries) {
    for (const Line &line : entry.shownLines()) {
      ++counts[line.verdict];
      if (line.verdict == Verdict::Unfinished && std::ranges::count(unfinished, entry.part) == 0)
        unfinished.push_back(entry.part);
    }
  }
  std::string text = fmt::format(
      "{} failed, {} missed a target, {} passed, {} measured, {} lacked a tool, {} unfinished\n",
      counts[Verdict::Failed], counts[Verdict::Missed], counts[Verdict::Passed],
      counts[Verdict::Measured], counts[Verdict::NoTool], counts[Verdict::Unfinished]);
  std::erase(unfinished, "machine");
  if (!unfinished.empty())
    text += fmt::format("NOT RUN to the end: --parts {}\n", fmt::join(unfinished, ","));
  return text;
}

void CheckSummary::save() const {
  std::string text = remarks + "\n";
  for (std::size_t step = 0; step < entries.size(); ++step)
    for (const Line &line : entries[step].shownLines())
      text += format(step, line);
  writeFile(file, text + "\n" + totals());
}

} // namespace tiletune
