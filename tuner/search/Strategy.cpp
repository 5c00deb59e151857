#include "tuner/search/Strategy.h"

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/search/Bayes.h"
#include "tuner/search/Genetic.h"
#include "tuner/search/Order.h"

#include <set>

namespace tiletune {
namespace {

/// Follows a fixed order, whatever the results.
class OrderedStrategy final : public Strategy {
public:
  explicit OrderedStrategy(Order order) : order(std::move(order)) {}

  std::vector<Config> ask(std::size_t count) override {
    std::vector<Config> batch;
    while (batch.size() < count) {
      std::optional<Config> config = order();
      if (!config)
        break;
      if (!told.contains(*config))
        batch.push_back(std::move(*config));
    }
    return batch;
  }

  void tell(std::span<const Observation> observations) override {
    for (const Observation &observation : observations)
      told.insert(observation.config);
  }

private:
  Order order;
  std::set<Config> told;
};

} // namespace

std::vector<std::string> strategyNames() {
  return {"auto", "exhaustive", "random", "genetic", "bayes"};
}

std::string resolveStrategy(const std::string &name, const ValidSet &valid,
                            std::optional<std::size_t> trials) {
  if (name != "auto")
    return name;
  const bool covers = valid.isCounted() && static_cast<double>(trials.value_or(1)) >= valid.size();
  return covers ? "exhaustive" : "bayes";
}

bool learnsFromHistory(const std::string &name) { return name != "exhaustive" && name != "random"; }

std::unique_ptr<Strategy> makeStrategy(const std::string &name, const ValidSet &valid,
                                       std::uint64_t seed, std::span<const PastRun> history) {
  if (name == "exhaustive")
    return std::make_unique<OrderedStrategy>(listedOrder(valid));
  if (name == "random")
    return std::make_unique<OrderedStrategy>(randomOrder(valid, seed));
  if (name == "genetic")
    return makeGenetic(valid, seed, history);
  if (name == "bayes" || name == "auto")
    return makeBayes(valid, seed, history);
  throw InputError("there is no strategy '" + name + "'" + suggestion(name, strategyNames()));
}

} // namespace tiletune
