#include "tuner/expression/Expression.h"

#include "core/Error.h"

#include <gmock/gmock.h>

namespace tiletune {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string valueOf(const std::string &text) {
  return Expression(text, {"tile", "T"}).evaluate(Value::List{12, "f16"}).literal();
}

TEST(Expression, HasPythonsMeaning) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1 + 2 * 3 - 4", "3"},
      {"7 / 2", "3.5"},
      {"-7 // 2", "-4"},
      {"-7 % 3", "2"},
      {"7 % -3", "-2"},
      {"7.5 // -2", "-4.0"},
      {"-2 ** 2", "-4"},
      {"2 ** 3 ** 2", "512"},
      {"2 ** -1", "0.5"},
      {"1 << 4 | 3 & 6 ^ 1", "19"},
      {"1 < tile <= 12 != 3", "true"},
      {"3 > 2 > 2", "false"},
      {"not 1 == 2", "true"},
      {"0 or tile", "12"},
      {"0 and 1 // 0", "0"},
      {"1 if tile > 20 else 2 if tile > 10 else 3", "2"},
      {"tile in (4, 12) and T not in ['f32']", "true"},
      {"True + true", "2"},
      {"[2**i for i in range(4, 7)]", "[16, 32, 64]"},
      {"[[a, b] for a in range(3) for b in range(a) if b != 1]", "[[1, 0], [2, 0]]"},
      {"[tile for tile in range(tile, 0, -5)]", "[12, 7, 2]"},
      {"[1] + list(range(2, 4)) * 2", "[1, 2, 3, 2, 3]"},
      {"[5, 6, 7][-1]", "7"},
      {"[1, 2] < [1, 2, 0]", "true"},
      {"min(3, tile) + max([1, 9]) + abs(-2) + len([1]) + int(2.9)", "17"},
      {"sum(d for d in divisors(tile))", "28"},
      {"divisors(36)", "[1, 2, 3, 4, 6, 9, 12, 18, 36]"},
      {"ceildiv(tile, 5) * bitwidth(T)", "48"},
      {"1e3 + .5 + 0x10", "1016.5"},
  };
  for (const auto &[text, expected] : cases)
    EXPECT_EQ(valueOf(text), expected) << text;
}

TEST(Expression, NamesTheCauseOfAnError) {
  std::string longSum = "1";
  for (int i = 0; i < 10'000; ++i)
    longSum += "+1";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"tils + 1", "unknown name 'tils'; did you mean 'tile'?"},
      {"divisor(4)", "did you mean 'divisors'?"},
      {"tile % 0", "division by zero"},
      {"0 ** -1", "division by zero"},
      {"2 ** 64", "64 bits"},
      {"9 ** 9 ** 9", "64 bits"},
      {"(-9223372036854775807 - 1) // -1", "64 bits"},
      {"99999999999999999999", "64 bits"},
      {"tile = 4", "compare with '=='"},
      {"1 && 2", "write 'and'"},
      {"(1 + 2", "')' is expected"},
      {"1 +", "a value is expected"},
      {"'abc", "not closed"},
      {"T < 3", "cannot compare a string with an integer"},
      {"T * T", "cannot combine"},
      {"[1][1]", "outside a list"},
      {"ceildiv(1)", "does not take 1 argument"},
      {"__import__('os')", "unknown function"},
      {"range(10**12)", "over the limit"},
      {"[0] * 10**12", "over the limit"},
      {"[range(99999) for i in range(99999)]", "steps"},
      {"[[[0] * 9999] * 9999] * 9999", "steps"},
      {"[0 for a in range(9999) for b in range(9999) if a < 0]", "steps"},
      {std::string(50'000, '('), "nested too deeply"},
      {std::string(50'000, '-') + "1", "nested too deeply"},
      {longSum, "nested too deeply"},
  };
  for (const auto &entry : cases)
    EXPECT_THAT([&] { valueOf(entry.first); }, ThrowsMessage<InputError>(HasSubstr(entry.second)))
        << entry.first.substr(0, 60);
}

} // namespace
} // namespace tiletune
