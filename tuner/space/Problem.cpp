#include "tuner/space/Problem.h"

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/space/ValidSet.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace tiletune::inline tuner_space {
namespace {

constexpr std::size_t maxValuesInAll = 5 * maxListLength;

Value parseSetting(const std::string &text) {
  try {
    return Expression(text, {}).evaluate({}).normalized();
  } catch (const InputError &) {
    return text;
  }
}

/// The listed value that is spelled like `value`, so that `--set n=1` finds the string "1".
Value asListed(const Value &value, const Value::List &values) {
  if (std::ranges::find(values, value.literal(), &Value::literal) != values.end())
    return value;
  auto found = std::ranges::find(values, value.text(), &Value::text);
  if (found == values.end())
    found = std::ranges::find(values, value);
  return found == values.end() ? value : *found;
}

void requireSameKind(const Binding &setting, const Value::List &usual) {
  const auto isAlike = [&](const Value &value) {
    return value.isNumber() == setting.value.isNumber() && value.isList() == setting.value.isList();
  };
  if (std::ranges::none_of(usual, isAlike) && !usual[0].isString())
    throw InputError(fmt::format("--set {}: expected {} such as {}, not {}", setting.name,
                                 usual[0].kindName(), usual[0].text(), setting.value.literal()));
}

Value::List domainOf(const ParameterDefinition &parameter, const Value::List &variables,
                     const Bindings &problem) {
  const Value values = parameter.values.evaluate(variables);
  if (!values.isList())
    return {values};
  Value::List distinct;
  std::set<std::string> seen;
  for (const Value &value : values.list())
    if (seen.insert(value.literal()).second)
      distinct.push_back(value);
  if (distinct.empty())
    parameter.values.fail(fmt::format("there are no values{}{}, so the space is empty; add one",
                                      problem.empty() ? "" : " for ", describe(problem)));
  return distinct;
}

void requireAmongOptions(const Parameter &parameter, const Formula &options,
                         const Value::List &variables) {
  const Value allowed = options.evaluate(variables);
  for (const Value &value : parameter.values)
    if (allowed.isList() && std::ranges::find(allowed.list(), value) == allowed.list().end())
      options.fail(
          fmt::format("{} is not among the options of '{}', {}; add it here, or leave it out",
                      value.literal(), parameter.name, abbreviate(allowed.literal(), 100)));
}

/// A string is an expression over the problem, unless the parameter's values are strings.
Value preferredValue(const Formula &preferred, const Parameter &parameter, const SpaceFile &file,
                     const Value::List &variables) {
  const Value value = preferred.evaluate({});
  if (!value.isString() || std::ranges::any_of(parameter.values, &Value::isString))
    return asListed(value, parameter.values);
  const std::vector<std::string> names(file.names.begin(),
                                       file.names.begin() + std::ssize(variables));
  return Formula(preferred.place(), value.string(), names, file.limits).evaluate(variables);
}

double numberOf(const Formula &formula, const Value::List &variables) {
  const Value value = formula.evaluate(variables);
  if (!value.isNumber())
    formula.fail(fmt::format("expected a number, not {}", value.kindName()));
  return value.number();
}

std::optional<double> amountOf(const std::optional<Formula> &formula,
                               const Value::List &variables) {
  if (formula && numberOf(*formula, variables) < 0)
    formula->fail("an amount cannot be negative");
  return formula ? std::optional(numberOf(*formula, variables)) : std::nullopt;
}

ArgumentSpec specOf(const ArgumentDefinition &definition, const Value::List &variables) {
  ArgumentSpec spec{.isConstant = definition.isConstant};
  if (definition.shape) {
    spec.shape.emplace();
    for (const Formula &formula : *definition.shape) {
      const Value extent = formula.evaluate(variables);
      if (!extent.isInteger() || extent.integer() < 1)
        formula.fail("a size must be a whole number of at least 1, not " + extent.literal());
      spec.shape->push_back(extent.integer());
    }
  }
  if (definition.low && definition.high) {
    spec.low = numberOf(*definition.low, variables);
    spec.high = numberOf(*definition.high, variables);
    if (spec.low > spec.high)
      definition.low->fail("the low end is above the high end; swap them");
  }
  return spec;
}

/// See ArgumentSpec::batchName.
std::string batchNameOf(const ArgumentDefinition &argument, const SpaceFile &file) {
  if (!argument.shape || argument.shape->empty())
    return "";
  std::string name = argument.shape->front().text();
  const std::size_t variable = std::ranges::find(file.names, name) - file.names.begin();
  if (variable == file.names.size() || file.sources.empty() || file.sources[0].uses(variable))
    return "";
  const auto uses = [&](const std::optional<Formula> &formula) {
    return formula && std::ranges::count(formula->variables(), variable) > 0;
  };
  for (const auto &[position, other] : file.arguments) {
    const std::vector<Formula> sizes = other.shape.value_or(std::vector<Formula>());
    const bool leads = !sizes.empty() && sizes[0].text() == name;
    if (uses(other.low) || uses(other.high) ||
        std::any_of(sizes.begin() + (leads ? 1 : 0), sizes.end(), uses))
      return "";
  }
  return name;
}

void adopt(const UserArray &data, ArgumentSpec &spec) {
  const Array &array = *data.array;
  if (spec.shape && spec.shape != array.shape)
    throw InputError(fmt::format(R"({}: {} has the shape [{}], but "shape" gives [{}])", data.place,
                                 data.name(), fmt::join(array.shape, ", "),
                                 fmt::join(*spec.shape, ", ")));
  spec.shape = array.shape;
  spec.file = data.file;
  // It may be an index, for which no other value is known to be safe.
  if (array.shape.empty() && array.type == ElementType::I64 && !spec.low) {
    std::int64_t value = 0;
    std::memcpy(&value, array.bytes.data(), sizeof value);
    spec.low = spec.high = static_cast<double>(value);
  }
}

} // namespace

Bindings parseSettings(const std::vector<std::string> &options) {
  Bindings settings;
  for (const std::string &option : options) {
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == option.size())
      throw InputError(fmt::format("--set {}: expected NAME=VALUE", abbreviate(option, 60)));
    const std::string name(trim(option.substr(0, equals)));
    std::erase_if(settings, [&](const Binding &earlier) { return earlier.name == name; });
    settings.push_back({name, parseSetting(option.substr(equals + 1))});
  }
  return settings;
}

std::vector<Bindings> selectProblems(const SpaceFile &file, const Bindings &settings) {
  for (const Binding &setting : settings)
    if (std::ranges::find(file.names, setting.name) == file.names.end())
      throw InputError(fmt::format("--set: {} has no name '{}'{}", file.path.string(), setting.name,
                                   suggestion(setting.name, file.names)));
  std::vector<Bindings> problems;
  std::set<std::string> seen;
  for (Bindings problem : file.problems) {
    for (auto &[name, value] : problem) {
      if (const Value *setting = lookup(settings, name)) {
        requireSameKind({name, *setting}, {value});
        value = asListed(*setting, {value});
      }
    }
    if (seen.insert(canonicalKey(problem)).second)
      problems.push_back(std::move(problem));
  }
  return problems;
}

Value::List referenceVariables(const Problem &problem) {
  try {
    return problem.fileSpace.variables(ValidSet(problem.fileSpace).nearest(problem.filePreferred));
  } catch (const InputError &) {
    // A pin may make a space valid that is not so by itself.
    return problem.space.variables(ValidSet(problem.space).nearest(problem.filePreferred));
  }
}

Problem instantiateWithoutData(const SpaceFile &file, const Bindings &problem,
                               const Bindings &settings) {
  Problem result{.fileSpace = {problem, {}, file.constraints}};
  const Value::List variables = result.fileSpace.variables({});
  result.space = result.fileSpace;
  Bindings preferred;
  std::size_t valuesInAll = 0;
  for (const ParameterDefinition &definition : file.parameters) {
    Parameter parameter{definition.name, domainOf(definition, variables, problem)};
    if (valuesInAll += parameter.values.size(); valuesInAll > maxValuesInAll)
      definition.values.fail(
          fmt::format("the parameters are over the limit of {} values in all", maxValuesInAll));
    result.fileSpace.parameters.push_back(parameter);
    if (definition.preferred)
      result.filePreferred.push_back(
          {parameter.name, preferredValue(*definition.preferred, parameter, file, variables)});
    result.otherStarts.resize(definition.otherStarts.size());
    for (std::size_t i = 0; const std::optional<Formula> &own : definition.otherStarts) {
      if (const std::optional<Formula> &entry = own ? own : definition.preferred;
          entry && !lookup(settings, parameter.name))
        result.otherStarts[i].push_back(
            {parameter.name, preferredValue(*entry, parameter, file, variables)});
      ++i;
    }
    if (const Value *pin = lookup(settings, parameter.name)) {
      requireSameKind({parameter.name, *pin}, parameter.values);
      parameter.values = {asListed(*pin, parameter.values)};
      preferred.push_back({parameter.name, parameter.values[0]});
    } else if (definition.preferred) {
      preferred.push_back(result.filePreferred.back());
    }
    for (const Formula &options : definition.options)
      requireAmongOptions(parameter, options, variables);
    result.space.parameters.push_back(std::move(parameter));
  }
  if (file.hasDefault)
    result.preferred = std::move(preferred);
  for (const auto &[position, definition] : file.arguments) {
    result.arguments.resize(position + 1);
    result.arguments[position] = specOf(definition, variables);
    result.arguments[position].batchName = batchNameOf(definition, file);
  }
  result.bytes = amountOf(file.bytes, variables);
  result.flops = amountOf(file.flops, variables);
  return result;
}

Problem instantiate(const SpaceFile &file, const Bindings &problem, const Bindings &settings) {
  Problem result = instantiateWithoutData(file, problem, settings);
  const Value::List variables = Space{problem}.variables({});
  for (const auto &[position, definition] : file.arguments)
    if (definition.file)
      adopt(result.data.given[position] = definition.file->read(variables),
            result.arguments[position]);
  for (const auto &[position, source] : file.expected)
    result.data.expected[position] = source.read(variables);
  return result;
}

} // namespace tiletune::inline tuner_space
