#include "tuner/search/Strategy.h"

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/search/Bayes.h"
#include "tuner/search/Genetic.h"
#include "tuner/search/Order.h"

#include <algorithm>
#include <set>

namespace tiletune::inline tuner_search {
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

StrategyKind parseStrategy(std::string_view name) {
  const auto *found = std::ranges::find(strategyNames, name);
  if (found == strategyNames.end())
    throw InputError("there is no strategy '" + abbreviate(name, 40) + "'");
  return static_cast<StrategyKind>(found - strategyNames.begin());
}

StrategyKind resolveStrategy(StrategyKind kind, const ValidSet &valid,
                             std::optional<std::size_t> trials) {
  if (kind != StrategyKind::Auto)
    return kind;
  const bool covers = valid.isCounted() && static_cast<double>(trials.value_or(1)) >= valid.size();
  return covers ? StrategyKind::Exhaustive : StrategyKind::Bayes;
}

bool learnsFromHistory(StrategyKind kind) {
  return kind != StrategyKind::Exhaustive && kind != StrategyKind::Random;
}

std::unique_ptr<Strategy> makeStrategy(StrategyKind kind, const ValidSet &valid, std::uint64_t seed,
                                       std::span<const PastRun> history) {
  switch (kind) {
  case StrategyKind::Exhaustive:
    return std::make_unique<OrderedStrategy>(listedOrder(valid));
  case StrategyKind::Random:
    return std::make_unique<OrderedStrategy>(randomOrder(valid, seed));
  case StrategyKind::Genetic:
    return makeGenetic(valid, seed, history);
  case StrategyKind::Auto:
  case StrategyKind::Bayes:
    break;
  }
  return makeBayes(valid, seed, history);
}

} // namespace tiletune::inline tuner_search
