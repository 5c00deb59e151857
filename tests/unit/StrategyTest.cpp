#include "tuner/search/Strategy.h"

#include "core/Error.h"
#include "tests/unit/Spaces.h"
#include "tuner/search/TransferModel.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace tiletune {
namespace {

using Machine = std::function<std::optional<Micros>(const Config &)>;

std::optional<Micros> scattered(const Config &config) {
  return Micros(1 + (ConfigHash()(config) >> 54U));
}
std::optional<Micros> failing(const Config &) { return std::nullopt; }
std::optional<Micros> constant(const Config &) { return Micros(5); }

std::vector<Config> search(Strategy &strategy, const Machine &machine, std::size_t most = 1000,
                           std::size_t batchSize = 3) {
  std::vector<Config> asked;
  while (asked.size() < most) {
    const std::size_t wanted = std::min(batchSize, most - asked.size());
    const std::vector<Config> batch = strategy.ask(wanted);
    EXPECT_LE(batch.size(), wanted);
    if (batch.empty())
      break;
    std::vector<Observation> observations;
    for (const Config &config : batch) {
      asked.push_back(config);
      observations.push_back({config, machine(config)});
    }
    strategy.tell(observations);
  }
  return asked;
}

std::size_t distinct(const std::vector<Config> &configs) {
  return std::set(configs.begin(), configs.end()).size();
}

class StrategyContract : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, StrategyContract,
                         testing::Values("exhaustive", "random", "genetic", "bayes"),
                         [](const auto &entry) { return entry.param; });

TEST(Strategy, AnUnknownNameIsRefused) {
  const Space space = makeSpace({{"a", "[1, 2]"}});
  const ValidSet valid(space);
  EXPECT_THROW(parseStrategy("bayesian"), InputError);
  for (const std::string_view name : strategyNames)
    EXPECT_EQ(makeStrategy(resolveStrategy(parseStrategy(name), valid, 1), valid, 0)->ask(1).size(),
              1U)
        << name;
}

TEST_P(StrategyContract, GivesEachConfigurationOnceAndEnds) {
  for (const Space &space :
       {makeSpace({}), makeSpace({{"a", "[1]"}}), makeSpace({{"a", "[True, False]"}}),
        makeSpace({{"a", "[0, -3, 0.5, 2**62, 'x', [], [[1], 'y'], True]"}}),
        makeSpace({{"a", "range(9)"}, {"b", "range(9)"}, {"c", "['x', [1, 0]]"}}, {"a < b"})}) {
    const ValidSet listed(space);
    const ValidSet sampled(space, 3);
    for (const ValidSet *valid : {&listed, &sampled}) {
      for (const Machine machine : {scattered, failing, constant}) {
        const std::vector<Config> asked =
            search(*makeStrategy(parseStrategy(GetParam()), *valid, 1), machine);
        EXPECT_EQ(asked.size(), listed.size());
        EXPECT_EQ(distinct(asked), asked.size());
        EXPECT_TRUE(
            std::ranges::all_of(asked, [&](auto &config) { return listed.contains(config); }));
      }
    }
  }
}

TEST_P(StrategyContract, RepeatsForASeedAndSkipsWhatItWasTold) {
  const Space space = makeSpace({{"a", "range(6)"}, {"b", "range(6)"}});
  const ValidSet valid(space);
  const std::vector<Config> first =
      search(*makeStrategy(parseStrategy(GetParam()), valid, 7), scattered);
  EXPECT_EQ(first, search(*makeStrategy(parseStrategy(GetParam()), valid, 7), scattered));
  EXPECT_EQ(first == search(*makeStrategy(parseStrategy(GetParam()), valid, 8), scattered),
            GetParam() == "exhaustive");
  const std::unique_ptr<Strategy> resumed = makeStrategy(parseStrategy(GetParam()), valid, 7);
  resumed->tell(std::vector<Observation>{{first[0], Micros(1)}, {first[20], std::nullopt}});
  const std::vector<Config> rest = search(*resumed, scattered);
  EXPECT_EQ(rest.size(), 34U);
  EXPECT_THAT(rest, testing::Not(testing::Contains(testing::AnyOf(first[0], first[20]))));
}

TEST_P(StrategyContract, FillsBatchesFromAHugeSpaceEvenIfNotToldOfThem) {
  const Space space = makeSpace(
      {{"a", "range(1000)"}, {"b", "range(1000)"}, {"c", "range(1000)"}, {"d", "range(1000)"}},
      {"a <= b", "(b + c) % 7 == 0", "c != d"});
  const ValidSet valid(space);
  ASSERT_FALSE(valid.isCounted());
  const std::unique_ptr<Strategy> strategy = makeStrategy(parseStrategy(GetParam()), valid, 1);
  std::vector<Config> asked = search(*strategy, scattered, 16, 8);
  for (int batch = 0; batch < 2; ++batch)
    std::ranges::move(strategy->ask(12), std::back_inserter(asked));
  EXPECT_EQ(distinct(asked), 40U);
  EXPECT_TRUE(std::ranges::all_of(asked, [&](auto &config) { return valid.contains(config); }));
}

TEST_P(StrategyContract, FindsItsWayWhereValidConfigurationsAreRare) {
  const std::string sizes = "range(1, 1001)";
  const Space space = makeSpace({{"a", sizes}, {"b", sizes}, {"c", sizes}, {"d", sizes}},
                                {"a * b * c * d == 2**14"});
  const ValidSet valid(space);
  const std::vector<Config> asked =
      search(*makeStrategy(parseStrategy(GetParam()), valid, 1), scattered, 9);
  EXPECT_EQ(distinct(asked), 9U);
  EXPECT_TRUE(std::ranges::all_of(asked, [&](auto &config) { return valid.contains(config); }));
}

TEST_P(StrategyContract, StaysInsideTheSpaceWhateverTheHistory) {
  const Space space = makeSpace({{"a", "[1, 2, 3, 4]"}, {"b", "['x', 'y', [1, 2]]"}}, {"a != 4"});
  const ValidSet valid(space);
  const std::vector<PastRun> history = {{{{{"a", 4}, {"b", "z"}}, Micros(1)},
                                         {{{"b", 7}, {"a", 1e300}}, Micros(1)},
                                         {{{"a", "big"}, {"b", Value::List{}}}, std::nullopt}}};
  const std::vector<Config> asked =
      search(*makeStrategy(parseStrategy(GetParam()), valid, 1, history), scattered);
  EXPECT_EQ(asked.size(), 9U);
  EXPECT_EQ(distinct(asked), 9U);
  EXPECT_TRUE(std::ranges::all_of(asked, [&](auto &config) { return valid.contains(config); }));
}

TEST(Strategy, AutoIsExhaustiveWhereTheBudgetCoversTheSpace) {
  const Space space = makeSpace({{"a", "range(9)"}});
  const ValidSet valid(space);
  EXPECT_EQ(resolveStrategy(StrategyKind::Auto, valid, 9), StrategyKind::Exhaustive);
  EXPECT_EQ(resolveStrategy(StrategyKind::Auto, valid, 8), StrategyKind::Bayes);
  EXPECT_EQ(resolveStrategy(StrategyKind::Auto, valid, std::nullopt), StrategyKind::Bayes);
  EXPECT_EQ(resolveStrategy(StrategyKind::Genetic, valid, 9), StrategyKind::Genetic);
}

/// A made-up kernel with a value of each kind, and a parameter that changes nothing.
class Learning : public testing::Test {
protected:
  static std::optional<Micros> kernel(const Config &config) {
    if (config[0] + config[1] > 10)
      return std::nullopt;
    const double tiles = std::pow(config[0] - 6.0, 2) + std::pow(config[1] - 3.0, 2);
    return Micros((1 + (0.1 * tiles)) * (config[2] == 2 ? 1 : 1.4) * (config[3] == 4 ? 1 : 1.3) *
                  (config[4] == 1 ? 1 : 1.2));
  }

  /// The mean over some seeds of the optimum, which is 1, over the best time.
  double score(const char *name, std::size_t trials, const std::vector<PastRun> &history = {},
               const Machine &told = kernel) {
    constexpr int seeds = 8;
    double mean = 0;
    failures = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      double best = 0;
      for (const Config &config :
           search(*makeStrategy(parseStrategy(name), valid, seed, history), told, trials, 4)) {
        best = std::max(best, 1 / kernel(config).value_or(Micros(1e9)).count());
        failures += kernel(config) ? 0 : 1;
      }
      mean += best / seeds;
    }
    return mean;
  }

  std::vector<PastRun> historyOf(const Machine &machine) const {
    PastRun run;
    for (const Config &config : search(*makeStrategy(StrategyKind::Bayes, valid, 99), machine, 100))
      run.push_back({space.bindings(config), machine(config)});
    return {run};
  }

  Space space = makeSpace({{"m", "[2**i for i in range(10)]"},
                           {"n", "[2**i for i in range(10)]"},
                           {"layout", "['a', 'b', 'c', 'd']"},
                           {"order", "[[0,1,2], [0,2,1], [1,0,2], [1,2,0], [2,0,1], [2,1,0]]"},
                           {"pack", "[False, True]"},
                           {"unused", "range(8)"}});
  ValidSet valid{space};
  int failures = 0;
};

TEST_F(Learning, BayesAndGeneticBeatRandomAndFailLessOften) {
  const double random = score("random", 60);
  const int randomFailures = failures;
  EXPECT_GT(score("bayes", 60), 0.95);
  EXPECT_LT(failures, 0.75 * randomFailures);
  EXPECT_GT(score("genetic", 60), random + 0.05);
  EXPECT_LT(random, 0.8);
}

TEST_F(Learning, NoiseCostsLittle) {
  Random random(1);
  EXPECT_GT(score("bayes", 60, {},
                  [&](const Config &config) -> std::optional<Micros> {
                    const std::optional<Micros> time = kernel(config);
                    return time ? *time * (0.95 + (0.1 * randomShare(random))) : time;
                  }),
            0.93);
}

TEST_F(Learning, AHistoryWithAnotherOptimumAndScaleHelps) {
  const auto history = historyOf([](Config config) -> std::optional<Micros> {
    config[0] = std::min(config[0] + 1, 9U);
    const std::optional<Micros> time = kernel(config);
    return time ? 1000 * *time : time;
  });
  EXPECT_GT(score("bayes", 16, history), 0.97);
  EXPECT_LT(score("bayes", 16), 0.85);
}

TEST_F(Learning, AHistoryThatIsTheOppositeCostsLittle) {
  const auto history = historyOf(
      [](const Config &config) { return Micros(1 / kernel(config).value_or(Micros(1)).count()); });
  EXPECT_GT(score("bayes", 60, history), 0.9);
}

TEST(TransferModel, KeepsWhatFitsTheSpace) {
  const Space space = makeSpace({{"a", "[1, 2]"}, {"pinned", "[5]"}});
  const auto trial = [](int a, int pinned) {
    return PastTrial{{{"a", a}, {"pinned", pinned}}, Micros(a)};
  };
  EXPECT_EQ(usablePart({trial(1, 5), trial(9, 5), trial(1, 6)}, space).size(), 2U);
  EXPECT_EQ(usablePart({trial(1, 7), trial(9, 5), trial(1, 6)}, space).size(), 3U);
  EXPECT_TRUE(usablePart({trial(1, 5)}, space).empty());
  EXPECT_TRUE(usablePart({{{{"b", 1}}, Micros(1)}, {{{"b", 2}}, Micros(2)}}, space).empty());
}

TEST(Covariance, CombiningIsTheSumThatItShortens) {
  const Space space = makeSpace({{"a", "range(1, 9)"}, {"b", "['x', 'y', 'z']"}});
  const ValidSet valid(space);
  const Features features(space);
  const Covariance covariance(features.kinds());
  const Points points = features.of(makeStrategy(StrategyKind::Random, valid, 1)->ask(10));
  const Points rows = features.of(makeStrategy(StrategyKind::Random, valid, 2)->ask(24));
  const Eigen::ArrayXf coefficients = Eigen::ArrayXf::LinSpaced(10, -1, 2);
  const Eigen::VectorXf sums = covariance.combine(points, coefficients, rows);
  for (Eigen::Index row = 0; row < rows.rows(); ++row)
    EXPECT_NEAR(sums[row], (covariance.between(points, rows.row(row)) * coefficients).sum(), 1e-4);
}

} // namespace
} // namespace tiletune
