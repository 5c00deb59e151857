#include "tests/gpu/check/Plan.h"

#include "core/Error.h"
#include "core/process/Process.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

fs::path sharedFolder() { return programFolder().parent_path() / "share" / "tiletune"; }
fs::path shippedSpaces() { return sharedFolder() / "search-spaces"; }

fs::path findSpace(const std::string &space, const fs::path &folder) {
  for (const char *suffix : {".json", ".mlir"})
    if (const fs::path file = folder / (space + suffix); fs::exists(file))
      return fs::absolute(file);
  return shippedSpaces() / (space + ".json");
}

/// "examples/*" stands for all the shipped spaces in that folder.
std::set<std::string> expand(const fs::path &space) {
  if (space.filename() != "*")
    return {space};
  std::set<std::string> spaces;
  for (const fs::path &file : fs::directory_iterator(shippedSpaces() / space.parent_path()))
    if (file.extension() == ".json")
      spaces.insert(space.parent_path() / file.stem());
  return spaces;
}

void addCases(std::vector<Case> &cases, const Words &words, const fs::path &folder,
              const Words &extra) {
  const Words own(words.begin() + 3, words.end());
  std::string settings;
  for (const std::string &word : own)
    settings += word == "--set" ? "" : " " + word;
  const bool hasBudget = std::ranges::any_of(
      own + extra, [](const std::string &word) { return word.starts_with("--budget"); });
  const Words budget = hasBudget ? Words() : Words{"--budget", words[2]};
  for (const std::string &space : expand(words[1]))
    cases.push_back({words[0], space + settings, findSpace(space, folder), own + budget + extra});
}

/// `kind` goes before the words of each line.
std::vector<Case> readLines(std::istream &lines, const Words &kind, const fs::path &folder,
                            const Words &extra) {
  std::vector<Case> cases;
  for (std::string line; std::getline(lines, line);) {
    Words words = kind + splitAtBlanks(line.substr(0, line.find('#')));
    if (words == kind)
      continue;
    if (words.size() < 3)
      throw InputError("expected a space and its budget in the line '" + line + "'");
    if (!kind.empty())
      words[2] += "s";
    addCases(cases, words, folder, extra);
  }
  return cases;
}

} // namespace

fs::path filesFolder() { return sharedFolder() / "gpu-check"; }

std::vector<Case> readPlan(const std::string &plan, const Words &extra) {
  const bool shipped = plan == "full" || plan == "hopper" || plan == "small";
  const fs::path path = shipped ? filesFolder() / (plan + ".txt") : fs::absolute(plan);
  std::ifstream file(path);
  if (!file)
    throw InputError("cannot read the plan " + path.string() + ": " + systemErrorText());
  return readLines(file, {}, path.parent_path(), extra);
}

std::vector<Case> readRuns(const std::string &text, const Words &extra) {
  std::istringstream lines(text);
  return readLines(lines, {"speed"}, ".", extra);
}

Words splitAtBlanks(const std::string &text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

} // namespace tiletune
