#include "report/StudyScan.h"

#include "core/Json.h"
#include "core/Text.h"
#include "results/Messages.h"
#include "results/Rows.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_map>

namespace tiletune::inline report {
namespace {

constexpr std::size_t longestMessage = 400;

std::string_view viewOf(const SQLite::Column &column) {
  const char *text = column.getText();
  return {text, static_cast<std::size_t>(column.getBytes())};
}

/// Visits the text of each member of a JSON object, as `"tile":8`. Parsing a million
/// configurations would take most of the report's time, and they have few distinct members.
template <typename Visit>
void forEachMember(std::string_view object, const Visit &visit) {
  std::size_t start = 1;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 1; i < object.size(); ++i) {
    const char letter = object[i];
    if (quoted) {
      quoted = letter != '"';
      i += letter == '\\' ? 1 : 0;
    } else if (depth == 0 && (letter == ',' || letter == '}')) {
      if (i > start)
        visit(object.substr(start, i - start));
      start = i + 1;
    } else {
      quoted = letter == '"';
      depth += (letter == '[') - (letter == ']');
    }
  }
}

/// The median of a JSON array of times; nothing if the array is empty.
std::optional<Micros> medianOf(std::string_view array) {
  std::vector<Micros> samples;
  for (const Json &time : Json::parse(array))
    samples.emplace_back(time.get<double>());
  return samples.empty() ? std::nullopt : std::optional(estimate(samples).median);
}

class Scanner {
public:
  /// `row` has the columns that scanStudy selects.
  void add(const SQLite::Statement &row) {
    const Status status = parseStatus(viewOf(row.getColumn(1))).value_or(Status::CompileError);
    ScannedTrial trial{.id = row.getColumn(0).getInt64(),
                       .status = status,
                       .outcome = parseStatus(viewOf(row.getColumn(2))).value_or(status),
                       .retimed = !row.isColumnNull(3)};
    if (!row.isColumnNull(4)) {
      const Micros time(row.getColumn(4).getDouble());
      trial.time = time;
      trial.screeningTime =
          row.isColumnNull(8) ? time : medianOf(viewOf(row.getColumn(8))).value_or(time);
    }
    forEachMember(viewOf(row.getColumn(5)), [&](std::string_view member) { choose(member); });
    if (trial.failed() && status != Status::Duplicate)
      addFailure(status, viewOf(row.getColumn(6)), viewOf(row.getColumn(7)));
    scan.trials.push_back(trial);
  }

  StudyScan finish() {
    for (ScannedParameter &parameter : scan.parameters)
      parameter.choices.resize(scan.trials.size());
    std::ranges::sort(scan.failures, {}, [](const FailureGroup &group) {
      return std::pair(-std::ssize(group.trials), group.trials[0]);
    });
    return std::move(scan);
  }

private:
  struct Choice {
    std::size_t parameter = 0;
    std::uint32_t value = 0;
  };
  struct ViewHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void choose(std::string_view member) {
    auto known = members.find(member);
    if (known == members.end())
      known = members.emplace(member, addValue(member)).first;
    std::vector<std::uint32_t> &choices = scan.parameters[known->second.parameter].choices;
    choices.resize(scan.trials.size());
    choices.push_back(known->second.value);
  }

  Choice addValue(std::string_view member) {
    const Binding binding = parseBindings(fmt::format("{{{}}}", member)).at(0);
    auto parameter = std::ranges::find(scan.parameters, binding.name, &ScannedParameter::name);
    if (parameter == scan.parameters.end())
      parameter = scan.parameters.insert(parameter, {.name = binding.name, .values = {""}});
    parameter->values.push_back(binding.value.text());
    return {static_cast<std::size_t>(parameter - scan.parameters.begin()),
            static_cast<std::uint32_t>(parameter->distinctValues())};
  }

  void addFailure(Status status, std::string_view stage, std::string_view reason) {
    const auto [entry, isNew] =
        groups.try_emplace(fmt::format("{} {}", nameOf(status), gistOf(reason)), groups.size());
    if (isNew)
      scan.failures.push_back(
          {.stage = std::string(stage),
           .message = abbreviate(reason.substr(0, reason.find('\n')), longestMessage)});
    FailureGroup &group = scan.failures[entry->second];
    if (group.stage != stage)
      group.stage.clear();
    group.trials.push_back(scan.trials.size());
  }

  StudyScan scan;
  std::unordered_map<std::string, Choice, ViewHash, std::equal_to<>> members;
  std::unordered_map<std::string, std::size_t> groups;
};

} // namespace

StudyScan scanStudy(SQLite::Database &sql, RowId study) {
  // Selecting by id reads the rows in the file's order, so they need no sorting. Only the finals
  // replace a screening time, so only the few finalists' samples are read.
  SQLite::Statement query = prepare(sql, R"sql(
    SELECT t.id, t.status, original.status, t.finals, coalesce(t.time_us, original.time_us),
           t.config, t.stage, t.reason,
           CASE WHEN t.finals IS NOT NULL OR original.finals IS NOT NULL THEN (
             SELECT times_us FROM samples WHERE trial = coalesce(t.duplicate_of, t.id)
               AND phase = 'screen' ORDER BY id DESC LIMIT 1) END
    FROM trials AS t LEFT JOIN trials AS original ON original.id = t.duplicate_of
    WHERE t.id IN (SELECT id FROM trials WHERE study = ?) AND t.in_space ORDER BY t.id)sql",
                                    study);
  Scanner scanner;
  while (query.executeStep())
    scanner.add(query);
  return scanner.finish();
}

} // namespace tiletune::inline report
