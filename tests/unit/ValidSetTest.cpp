#include "core/Error.h"
#include "tests/unit/Spaces.h"
#include "tuner/search/Strategy.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

namespace tiletune {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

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
    RC_ASSERT(countValid(space, 100'000).size == valid.size());
  }));
}

/// All that a strategy asks for.
std::vector<Config> askAll(const std::string &name, const ValidSet &valid) {
  const std::unique_ptr<Strategy> strategy =
      makeStrategy(parseStrategy(name), valid, valid.shard().index);
  std::vector<Config> all;
  for (std::vector<Config> batch; !(batch = strategy->ask(7)).empty();) {
    for (const Config &config : batch) {
      strategy->tell(std::vector<Observation>{{config, Micros(1 + config[0])}});
      all.push_back(config);
    }
  }
  return all;
}

TEST(ValidSet, ShardsAreEvenAndLeaveNoGapAndNoOverlap) {
  const Space space =
      makeSpace({{"a", "range(5)"}, {"b", "range(4)"}, {"c", "[3, 0, 1]"}}, {"c <= a"});
  const ValidSet whole(space);
  const std::vector<Config> expected = askAll("exhaustive", whole);
  for (const char *strategy : {"exhaustive", "random", "genetic", "bayes"}) {
    for (const std::uint64_t count : {2, 3, 7, 50}) {
      std::vector<Config> all;
      for (std::uint64_t index = 0; index < count; ++index) {
        const ValidSet part(whole, {index, count});
        const std::vector<Config> asked = askAll(strategy, part);
        EXPECT_EQ(asked.size(), part.size());
        EXPECT_EQ(
            std::ranges::count_if(expected, [&](auto &config) { return part.contains(config); }),
            part.size());
        EXPECT_LT(std::abs(part.size() - (whole.size() / count)), 1);
        all.insert(all.end(), asked.begin(), asked.end());
      }
      EXPECT_THAT(all, testing::UnorderedElementsAreArray(expected));
    }
  }
}

TEST(ValidSet, ShardsOfWhatIsNotListedLeaveNoGapAndNoOverlap) {
  const Space space = makeSpace({{"a", "range(30)"}, {"b", "range(30)"}}, {"(a + b) % 3 == 0"});
  const ValidSet whole(space, 20);
  ASSERT_FALSE(whole.isIndexed());
  for (const char *strategy : {"exhaustive", "random"}) {
    std::multiset<Config> all;
    for (std::uint64_t index = 0; index < 3; ++index) {
      const std::vector<Config> asked = askAll(strategy, ValidSet(whole, {index, 3}));
      EXPECT_NEAR(asked.size(), 100, 30);
      all.insert(asked.begin(), asked.end());
    }
    EXPECT_EQ(all.size(), 300U);
    EXPECT_EQ(std::set(all.begin(), all.end()).size(), 300U);
  }
}

TEST(ValidSet, AnEmptySpaceIsBadInput) {
  EXPECT_THAT([] { ValidSet(makeSpace({{"a", "[1, 2]"}}, {"a > 2"})); },
              ThrowsMessage<InputError>(HasSubstr("the space is empty")));
}

TEST(ValidSet, AGuardExcusesADivisionByZeroInAnyOrder) {
  EXPECT_EQ(
      ValidSet(makeSpace({{"a", "[0, 2]"}, {"b", "[0, 1]"}}, {"4 % a == 0", "a * b > 0"})).size(),
      1);
  EXPECT_THROW(countValid(makeSpace({{"a", "[2, 0]"}}, {"4 % a == 0"}), 1000), InputError);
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
  const std::vector<Config> drawn = makeStrategy(StrategyKind::Random, valid, 1)->ask(30);
  EXPECT_EQ(drawn.size(), 30U);
  for (const Config &config : drawn)
    EXPECT_TRUE(space.find(space.bindings(config)));
}

TEST(ValidSet, NearestGoesByRatio) {
  const Space space = makeSpace({{"a", "[1, 16, 64, 256]"}, {"b", "['x', 'y']"}}, {"a != 64"});
  EXPECT_EQ(describe(space.bindings(ValidSet(space).nearest({{"a", 100}, {"b", "y"}}))),
            "a=256 b=y");
}

TEST(ValidSet, GivenRowsAreAllThatItHolds) {
  const Space space = makeSpace({{"a", "[1, 2, 4]"}, {"b", "[1, 8]"}});
  const ValidSet valid(space, std::vector<Config>{{2, 1}, {0, 0}});
  EXPECT_EQ(valid.size(), 2);
  EXPECT_EQ(valid.at(0), (Config{2, 1}));
  EXPECT_FALSE(valid.contains({1, 1}));
  EXPECT_EQ(valid.nearest({{"a", 2}, {"b", 8}}), (Config{2, 1}));
}

} // namespace
} // namespace tiletune
