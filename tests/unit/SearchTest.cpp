#include "core/Error.h"
#include "tests/unit/Spaces.h"
#include "tuner/search/Strategy.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

namespace tiletune {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Config> drain(Strategy &strategy, std::size_t most = 10'000, bool failing = false) {
  std::vector<Config> asked;
  for (std::vector<Config> batch; asked.size() < most && !(batch = strategy.ask(3)).empty();) {
    std::vector<Observation> observations;
    for (const Config &config : batch) {
      asked.push_back(config);
      observations.push_back(
          {config, failing ? std::nullopt : std::optional(Micros(asked.size()))});
    }
    strategy.tell(observations);
  }
  return asked;
}

TEST(ValidSet, AgreesWithBruteForce) {
  EXPECT_TRUE(rc::check([] {
    const auto constraint = rc::gen::apply(
        [](char a, char b, const char *op, int n) {
          return fmt::format("({} {} {}) % 5 <= {}", a, op, b, n);
        },
        rc::gen::elementOf(std::string("abcd")), rc::gen::elementOf(std::string("abcd")),
        rc::gen::element<const char *>(+"+", +"*", +"-"), rc::gen::inRange(0, 4));
    // All zeros satisfies every constraint, so the space is never empty.
    const Space space = makeSpace(
        {{"a", "range(3)"}, {"b", "range(4)"}, {"c", "range(5)"}, {"d", "range(2)"}},
        *rc::gen::container<std::vector<std::string>>(*rc::gen::inRange(0, 4), constraint));
    std::multiset<Config> expected;
    for (std::uint32_t i = 0; i < 120; ++i)
      if (const Config config = {i % 3, i / 3 % 4, i / 12 % 5, i / 60};
          space.find(space.bindings(config)))
        expected.insert(config);
    const ValidSet valid(space);
    std::multiset<Config> listed;
    std::multiset<Config> walked;
    while (static_cast<double>(listed.size()) < valid.size())
      listed.insert(valid.at(listed.size()));
    for (Walk walk = valid.walk(); walk.next(1000);)
      walked.insert(walk.config());
    RC_ASSERT(listed == expected);
    RC_ASSERT(walked == expected);
  }));
}

TEST(ValidSet, AGuardExcusesADivisionByZeroInAnyOrder) {
  EXPECT_EQ(
      ValidSet(makeSpace({{"a", "[0, 2]"}, {"b", "[0, 1]"}}, {"4 % a == 0", "a * b > 0"})).size(),
      1);
  EXPECT_THAT([] { ValidSet(makeSpace({{"a", "[0, 2]"}}, {"4 % a == 0"})); },
              ThrowsMessage<InputError>(HasSubstr("division by zero in '4 % a == 0' with a=0")));
}

TEST(ValidSet, NamesTheConstraintThatEmptiesIt) {
  EXPECT_THAT([] { ValidSet(makeSpace({{"a", "range(9)"}}, {"a > 4", "a < 3"})); },
              ThrowsMessage<InputError>(HasSubstr("the space is empty: 'a < 3'")));
}

TEST(ValidSet, EstimatesWhatItCannotList) {
  const Space space = makeSpace({{"a", "range(1000)"}, {"b", "range(1000)"}, {"c", "range(1000)"}},
                                {"a <= b", "(b + c) % 10 == 0"});
  const ValidSet valid(space, 10'000);
  EXPECT_FALSE(valid.isCounted());
  EXPECT_NEAR(valid.size() / (500'500.0 * 100), 1, 0.1);
  for (const Config &config : drain(*makeStrategy("random", valid, 1), 30))
    EXPECT_TRUE(space.find(space.bindings(config)));
}

TEST(ValidSet, NearestGoesByRatio) {
  const Space space = makeSpace({{"a", "[1, 16, 64, 256]"}, {"b", "['x', 'y']"}}, {"a != 64"});
  EXPECT_EQ(describe(space.bindings(ValidSet(space).nearest({{"a", 100}, {"b", "y"}}))),
            "a=256 b=y");
}

class StrategyContract : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, StrategyContract, testing::ValuesIn(strategyNames()),
                         [](const auto &entry) { return entry.param; });

TEST_P(StrategyContract, GivesEachConfigurationOnceAndEnds) {
  for (const Space &space :
       {makeSpace({}), makeSpace({{"a", "[1]"}}), makeSpace({{"a", "[True, False]"}}),
        makeSpace({{"a", "range(9)"}, {"b", "range(9)"}, {"c", "['x', [1, 0]]"}}, {"a < b"})}) {
    const ValidSet listed(space);
    const ValidSet sampled(space, 3);
    for (const ValidSet *valid : {&listed, &sampled}) {
      for (const bool failing : {false, true}) {
        const std::vector<Config> asked =
            drain(*makeStrategy(GetParam(), *valid, 1), 1000, failing);
        EXPECT_EQ(asked.size(), listed.size());
        EXPECT_EQ(std::set(asked.begin(), asked.end()).size(), asked.size());
      }
    }
  }
}

TEST_P(StrategyContract, RepeatsForASeedAndSkipsWhatItWasTold) {
  const Space space = makeSpace({{"a", "range(6)"}, {"b", "range(6)"}});
  const ValidSet valid(space);
  const std::vector<Config> first = drain(*makeStrategy(GetParam(), valid, 7));
  EXPECT_EQ(first, drain(*makeStrategy(GetParam(), valid, 7)));
  const std::unique_ptr<Strategy> resumed = makeStrategy(GetParam(), valid, 7);
  resumed->tell(std::vector<Observation>{{first[0], Micros(1)}, {first[20], std::nullopt}});
  const std::vector<Config> rest = drain(*resumed);
  EXPECT_EQ(rest.size(), 34U);
  EXPECT_THAT(rest, testing::Not(testing::Contains(testing::AnyOf(first[0], first[20]))));
}

} // namespace
} // namespace tiletune
