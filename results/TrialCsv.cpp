#include "results/TrialCsv.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace tiletune::inline results {
namespace {

std::string textCell(std::string text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos)
    text.insert(0, 1, '\'');
  // Some spreadsheets also split at semicolons and tabs.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos)
    return text;
  std::string quoted = "\"";
  for (const char letter : text)
    quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string cell(const Json &value) {
  if (value.is_null())
    return "";
  if (value.is_number())
    return dumpJson(value);
  return textCell(value.is_string() ? value.get<std::string>() : dumpJson(value));
}

template <typename Visit>
void forEachCell(const Json &trial, const Visit &visit) {
  for (const auto &[key, value] : trial.items()) {
    if (value.is_object()) {
      for (const auto &[name, inner] : value.items())
        visit(std::string(key).append(".").append(name), inner);
    } else if (key == "interval_us") {
      visit("low_us", value.is_null() ? value : value[0]);
      visit("high_us", value.is_null() ? value : value[1]);
    } else {
      visit(key, value);
    }
  }
}

} // namespace

void TrialCsv::learnColumns(const Json &trial) {
  // A new column goes after the one that it follows in this trial.
  std::size_t next = 0;
  forEachCell(trial, [&](const std::string &name, const Json &) {
    auto found = next < columns.size() && columns[next] == name ? columns.begin() + next
                                                                : std::ranges::find(columns, name);
    if (found == columns.end())
      found = columns.insert(columns.begin() + next, name);
    next = found - columns.begin() + 1;
  });
}

std::string TrialCsv::header() const {
  std::string line;
  for (const std::string &name : columns)
    line += (line.empty() ? "" : ",") + textCell(name);
  return line + "\n";
}

std::string TrialCsv::row(const Json &trial) const {
  std::map<std::string, std::string> cells;
  forEachCell(trial,
              [&](const std::string &name, const Json &value) { cells[name] = cell(value); });
  std::string line;
  for (const std::string &name : columns)
    line += cells[name] + (&name == &columns.back() ? "\n" : ",");
  return line;
}

std::size_t writeCsv(const JsonRows &rows, const std::function<void(const std::string &)> &emit) {
  TrialCsv csv;
  std::size_t count = 0;
  rows([&](const Json &row) {
    csv.learnColumns(row);
    ++count;
  });
  if (count > 0)
    emit(csv.header());
  rows([&](const Json &row) { emit(csv.row(row)); });
  return count;
}

} // namespace tiletune::inline results
