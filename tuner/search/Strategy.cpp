#include "tuner/search/Strategy.h"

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

std::vector<std::string> strategyNames() { return {"auto", "exhaustive", "random"}; }

std::unique_ptr<Strategy> makeStrategy(const std::string &name, const ValidSet &valid,
                                       std::uint64_t seed) {
  // A random order also covers the space if the budget does, and spreads drift over all values.
  return std::make_unique<OrderedStrategy>(name == "exhaustive" ? listedOrder(valid)
                                                                : randomOrder(valid, seed));
}

} // namespace tiletune
