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
