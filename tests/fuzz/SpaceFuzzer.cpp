// Reads a space file or a T1 file, and goes through its first configurations. What follows a line
// of "%%" is the contents of every MLIR or data file that it names.

#include "core/io/JsonReader.h"
#include "core/io/TextFile.h"
#include "tests/fuzz/Fuzzer.h"
#include "tuner/formats/T1.h"
#include "tuner/space/Problem.h"
#include "tuner/space/ValidSet.h"

#include <nlohmann/json.hpp>

namespace tiletune {
namespace {

/// So that no input makes the fuzzer open a file that is not its own.
void redirectPaths(Json &json, const std::string &path, bool isPath = false) {
  if (json.is_string() && isPath)
    json = path;
  if (!json.is_structured())
    return;
  for (const auto &item : json.items())
    redirectPaths(item.value(), path,
                  isPath || item.key() == "payload" || item.key() == "schedule" ||
                      item.key() == "libraries" || item.key() == "file");
}

} // namespace

void fuzz(const std::string &input) {
  const std::size_t split = std::min(input.find("\n%%\n"), input.size());
  Json json = parseSpaceJson(readTextFile(fileWith(input.substr(0, split)), 1 << 16), "f");
  redirectPaths(json, fileWith(input.substr(std::min(split + 4, input.size()))));
  const SpaceFile file = isT1(json) ? readT1(json, "f") : readSpace(json, "f", Target::Cpu);
  const Problem problem = instantiate(file, selectProblems(file, {}).at(0), {});
  if (problem.space.declared() > 200)
    return;
  const ValidSet valid(problem.space);
  const Config config = valid.nearest(problem.preferred.value_or(Bindings()));
  require(valid.contains(config) && valid.contains(valid.at(0)));
  for (const Template &source : file.sources)
    source.render(problem.space.variables(config));
}

} // namespace tiletune
