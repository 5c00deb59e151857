#include "tuner/loop/Budget.h"

#include "core/Error.h"
#include "core/Text.h"

#include <charconv>
#include <cmath>
#include <map>

namespace tiletune::inline tuner_loop {

Budget parseBudget(const std::string &text) {
  if (text == "auto")
    return AutoBudget();
  const std::map<std::string_view, double> units = {
      {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  const char *end = text.data() + text.size();
  double amount = 0;
  const std::string_view unit = trim({std::from_chars(text.data(), end, amount).ptr, end});
  if (amount > 0 && amount < 1e15) {
    if (unit.empty() && amount == std::trunc(amount))
      return static_cast<std::size_t>(amount);
    if (units.contains(unit))
      return Seconds(amount * units.at(unit));
  }
  throw InputError("--budget: expected a number of trials such as 200, or a time such as 90s, 5m "
                   "or 2h, above zero, or auto; not '" +
                   abbreviate(text, 40) + "'");
}

} // namespace tiletune::inline tuner_loop
