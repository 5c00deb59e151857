#include "tuner/space/Formula.h"

#include "core/Error.h"
#include "core/Text.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_space {

Formula::Formula(std::string place, std::string_view text, const std::vector<std::string> &names,
                 const Bindings &constants)
    : where(std::move(place)) {
  try {
    expression.emplace(text, names, constants);
  } catch (const InputError &error) {
    fail(error.what());
  }
  for (const std::size_t variable : variables())
    variableNames.push_back(names[variable]);
}

Value Formula::evaluate(std::span<const Value> values) const {
  try {
    return expression ? expression->evaluate(values).normalized() : constant;
  } catch (const InputError &error) {
    Bindings involved;
    for (const std::size_t variable : variables())
      involved.push_back({variableNames[involved.size()], values[variable]});
    const bool division = dynamic_cast<const DivisionByZero *>(&error) != nullptr;
    fail(fmt::format("{} in '{}'{}{}{}", error.what(), abbreviate(text(), 100),
                     involved.empty() ? "" : " with ", abbreviate(describe(involved), 200),
                     division ? "; leave that value out, or guard it as in 'n != 0 and m % n == 0'"
                              : ""));
  }
}

void Formula::fail(const std::string &message) const { throw InputError(where + ": " + message); }

std::span<const std::size_t> Formula::variables() const {
  return expression ? expression->variables() : std::span<const std::size_t>();
}

} // namespace tiletune::inline tuner_space
