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
  const std::vector<Config> drawn = makeStrategy("random", valid, 1)->ask(30);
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
