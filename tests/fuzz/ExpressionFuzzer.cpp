// Parses and evaluates an expression, and holds the integer shortcut to the same answer.

#include "tests/fuzz/Fuzzer.h"
#include "tuner/expression/IntegerTest.h"

#include <array>

namespace tiletune {

void fuzz(const std::string &input) {
  const Value::List values = {
      12, -5, 0, true, std::int64_t{1} << 52, 0.5, "f16", Value::List{1, 0}};
  const Expression expression(input, {"a", "b", "z", "t", "big", "x", "T", "p"});
  std::vector<std::int64_t> integers;
  for (const Value &value : values)
    integers.push_back(IntegerTest::encode(value));
  IntegerTest test(expression.tree(), std::array<std::size_t, 8>{3, 1, 0, 2, 5, 4, 0, 6});
  // It must not be misled by what it keeps from an earlier test.
  std::vector<std::int64_t> earlier = integers;
  earlier[input.size() % earlier.size()] = 7;
  test.holds(earlier);
  const std::optional<bool> shortcut = test.holds(integers);
  try {
    const Value value = expression.evaluate(values).normalized();
    require(!value.literal().empty() && shortcut.value_or(value.truthy()) == value.truthy());
  } catch (const InputError &) {
    require(!shortcut);
  }
}

} // namespace tiletune
