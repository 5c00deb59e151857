#include "tuner/Tuner.h"

#include "core/io/JsonReader.h"
#include "tuner/init/Derive.h"
#include "tuner/run/Regression.h"
#include "tuner/run/TuningRun.h"

namespace tiletune::inline tuner {

struct SearchSpace::Source : SpaceSource {};

SearchSpace SearchSpace::load(const std::filesystem::path &name) {
  const std::filesystem::path path = findSpaceFile(name);
  SearchSpace space;
  space.contents = std::make_shared<Source>(Source{loadSpace(path)});
  return space;
}

SearchSpace SearchSpace::fromText(const std::string &json,
                                  std::map<std::string, std::string> files) {
  constexpr const char *name = "space.json";
  SearchSpace space;
  space.contents =
      std::make_shared<Source>(Source{{name, parseSpaceJson(json, name), std::move(files)}});
  return space;
}

SearchSpace SearchSpace::fromPayload(const std::string &mlir,
                                     const std::vector<std::size_t> &constants) {
  constexpr std::size_t mostArguments = 1 << 16;
  std::vector<ArgumentSpec> arguments;
  Json patch = Json::object();
  for (const std::size_t position : constants) {
    if (position >= mostArguments)
      throw InputError("the payload has no argument " + std::to_string(position));
    arguments.resize(std::max(arguments.size(), position + 1));
    arguments[position].isConstant = true;
    patch["arguments"][std::to_string(position)]["constant"] = true;
  }
  DerivedSpace derived = deriveSpace({"payload.mlir", mlir}, "", arguments);
  return fromText(derived.json, std::move(derived.texts)).patched(dumpJson(patch));
}

std::string SearchSpace::json() const { return dumpJson(contents->json); }

SearchSpace SearchSpace::patched(const std::string &patch) const {
  auto copy = std::make_shared<Source>(*contents);
  copy->json.merge_patch(parseSpaceJson(patch, "the patch"));
  SearchSpace space;
  space.contents = std::move(copy);
  return space;
}

RunReport Tuner::tune(const SearchSpace &space, const TuneOptions &options) const {
  return runTuning(space.source(), settings, options, std::nullopt);
}

RunReport Tuner::check(const SearchSpace &space, const TuneOptions &options, CheckMode mode) const {
  return runTuning(space.source(), settings, options, mode);
}

RegressionReport Tuner::regress(const SearchSpace &space, const RegressOptions &options) const {
  return runRegression(space.source(), settings, options);
}

} // namespace tiletune::inline tuner
