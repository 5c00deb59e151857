#include "tuner/search/Genetic.h"

#include "tuner/search/Neighbours.h"
#include "tuner/search/TransferModel.h"
#include "tuner/search/TrialLog.h"

namespace tiletune::inline tuner_search {
namespace {

constexpr std::size_t founders = 12;
constexpr std::size_t populationSize = 12;
constexpr int attempts = 200;

/// Steady-state: there are no generations, so a batch may have any size.
class Genetic final : public Strategy {
public:
  Genetic(const ValidSet &valid, std::uint64_t seed, std::span<const PastRun> history)
      : valid(valid), random(~seed), log(valid, seed), winners(favourites(history, valid, 1)) {}

  std::vector<Config> ask(std::size_t count) override {
    std::vector<std::size_t> population = fastestFirst(log.times());
    population.resize(std::min(population.size(), populationSize));
    std::vector<Config> batch;
    while (batch.size() < count) {
      std::optional<Config> config = log.takeNew(winners);
      if (!config && log.size() >= founders && !population.empty())
        config = breed(population);
      if (!config)
        config = log.drawNew();
      if (!config)
        break;
      log.add(*config);
      batch.push_back(std::move(*config));
    }
    return batch;
  }

  void tell(std::span<const Observation> observations) override { log.record(observations); }

private:
  /// The faster of two.
  const Config &chooseParent(const std::vector<std::size_t> &population) {
    const std::size_t first = randomBelow(random, population.size());
    return log.config(population[std::min(first, randomBelow(random, population.size()))]);
  }

  /// Children mutate more as the population's surroundings are used up.
  std::optional<Config> breed(const std::vector<std::size_t> &population) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      const Config &first = chooseParent(population);
      const Config &second = chooseParent(population);
      Config child = crossed(first, second, random);
      for (auto left = randomBelow(random, 3 + (attempt / 20)); left > 0; --left)
        child = mutated(valid.space(), std::move(child), random);
      if (!log.contains(child) && valid.contains(child))
        return child;
    }
    return std::nullopt;
  }

  const ValidSet &valid;
  Random random;
  TrialLog log;
  std::vector<Config> winners;
};

} // namespace

std::unique_ptr<Strategy> makeGenetic(const ValidSet &valid, std::uint64_t seed,
                                      std::span<const PastRun> history) {
  return std::make_unique<Genetic>(valid, seed, history);
}

} // namespace tiletune::inline tuner_search
