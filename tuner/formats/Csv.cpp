// A table with a column for each parameter, and one such as time_ms that is empty for a failure.

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/expression/Expression.h"
#include "tuner/formats/Readers.h"
#include "tuner/formats/TimeUnit.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

namespace tiletune::inline tuner_formats {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t maxColumns = 1000;
constexpr std::size_t maxLinesAboveHeader = 20;

/// Splits text into rows of trimmed cells, as RFC 4180 quotes them.
class RowSplitter {
public:
  RowSplitter(std::string_view text, char separator) : separator(separator), rest(text) {}

  /// Skips rows whose cells are all empty. Gives no cells at the end.
  Cells next() {
    while (!rest.empty()) {
      line = nextLine;
      Cells cells = {takeCell()};
      while (take(separator) && cells.size() <= maxColumns)
        cells.push_back(takeCell());
      nextLine += take('\n') ? 1 : 0;
      if (!std::ranges::all_of(cells, &std::string::empty))
        return cells;
    }
    return {};
  }

  char separator;
  std::size_t line = 0; ///< Where the last row started.
  bool quoteIsOpen = false;

private:
  bool take(char letter) {
    const bool found = rest.starts_with(letter);
    rest.remove_prefix(found ? 1 : 0);
    return found;
  }

  std::string takeCell() {
    while (take(' '))
      ;
    std::string cell;
    for (quoteIsOpen = take('"'); !rest.empty(); rest.remove_prefix(1)) {
      if (quoteIsOpen && take('"'))
        quoteIsOpen = rest.starts_with('"');
      if (rest.empty() || (!quoteIsOpen && (rest[0] == separator || rest[0] == '\n')))
        break;
      nextLine += rest[0] == '\n' ? 1 : 0;
      cell += rest[0];
    }
    return std::string(trim(cell));
  }

  std::string_view rest;
  std::size_t nextLine = 1;
};

/// What follows "time" in a heading such as time_ms or "Time (us)": a unit, or nothing.
std::optional<std::string> unitOfHeading(const std::string &heading) {
  const std::string folded = foldSpelling(heading);
  if (folded == "times" && heading.size() == folded.size())
    return std::nullopt;
  if (folded == "time" || (folded.starts_with("time") && parseTimeUnit(folded.substr(4))))
    return folded.substr(4);
  return std::nullopt;
}

template <typename Number>
std::optional<Number> parseWhole(std::string_view text) {
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

class CsvReader {
public:
  CsvReader(RowSplitter rows, Cells header, const std::string &file, const ReadOptions &options)
      : rows(rows), header(std::move(header)), file(file) {
    if (this->header.size() > maxColumns)
      fail(fmt::format("the table is over the limit of {} columns", maxColumns));
    std::set<std::string> names;
    for (const std::string &name : this->header) {
      const std::optional<std::string> spelling = unitOfHeading(name);
      if ((spelling && !timeHeading.empty()) || (!name.empty() && !names.insert(name).second))
        fail(fmt::format("'{}' repeats an earlier column; keep only one", abbreviate(name, 60)));
      if (!spelling)
        continue;
      timeHeading = name;
      const std::optional<Micros> named = parseTimeUnit(*spelling);
      unit = named ? *named : givenTimeUnit(options, place());
    }
  }

  Recording read() {
    Recording recording;
    for (Cells cells; !(cells = rows.next()).empty();) {
      if (rows.quoteIsOpen)
        fail("a quote is not closed");
      while (cells.size() > header.size() && cells.back().empty())
        cells.pop_back();
      if (cells.size() != header.size())
        fail(fmt::format("the row has {} cells, and the header {}", cells.size(), header.size()));
      if (cells != header)
        recording.trials.push_back(readRow(cells));
    }
    return recording;
  }

private:
  std::string place() const { return fmt::format("{}:{}", file, rows.line); }
  [[noreturn]] void fail(const std::string &message) const {
    throw InputError(place() + ": " + message);
  }

  RecordedTrial readRow(const Cells &cells) const {
    RecordedTrial trial;
    // A column without a heading is an index, or nothing.
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (header[i] == timeHeading)
        readTimeCell(cells[i], trial);
      else if (!header[i].empty())
        trial.config.push_back({header[i], readValue(cells[i], header[i])});
    }
    return trial;
  }

  /// A comma is a decimal sign only in a table that uses none between its cells.
  std::optional<double> readNumber(std::string cell) const {
    if (rows.separator != ',')
      std::ranges::replace(cell, ',', '.');
    const std::optional<double> number = parseWhole<double>(cell);
    return number && std::isfinite(*number) ? number : std::nullopt;
  }

  void readTimeCell(const std::string &cell, RecordedTrial &trial) const {
    static const std::set<std::string> noTime = {"", "na", "nan", "null", "none", "inf", "failed"};
    if (const std::optional<double> amount = readNumber(cell)) {
      trial.time = checkedTime(*amount, unit, place());
      return;
    }
    if (!noTime.contains(foldSpelling(cell)) && !kernelTunerFailure(cell))
      fail(fmt::format("{} is '{}'; expected a plain number, or nothing for a failure", timeHeading,
                       abbreviate(cell, 40)));
    trial.status = kernelTunerFailure(cell).value_or(Status::Crashed);
    trial.reason = "the file gives it no time";
  }

  Value readValue(const std::string &cell, const std::string &name) const {
    if (cell.empty())
      fail(fmt::format("'{}' has no value", abbreviate(name, 60)));
    if (const std::optional<std::int64_t> whole = parseWhole<std::int64_t>(cell))
      return *whole;
    if (const std::size_t comma = cell.find(',');
        comma != std::string::npos && comma + 4 == cell.size() && cell[0] != '0' &&
        parseWhole<std::int64_t>(cell.substr(0, comma) + cell.substr(comma + 1)))
      fail(fmt::format("{} is '{}', which can be read in two ways; write it without the comma",
                       abbreviate(name, 60), cell));
    if (const std::optional<double> number = readNumber(cell))
      return Value(*number).normalized();
    if (const std::string folded = foldSpelling(cell);
        folded.size() == cell.size() && (folded == "true" || folded == "false"))
      return folded == "true";
    return cell[0] == '[' || cell[0] == '(' ? listOrText(cell) : cell;
  }

  static Value listOrText(const std::string &cell) {
    try {
      const Value value = Expression(cell, {}).evaluate({}).normalized();
      // A cell spells its list out; it does not compute one.
      return value.isList() && value.literal().size() <= 3 * cell.size() ? value : cell;
    } catch (const InputError &) {
      return cell;
    }
  }

  RowSplitter rows;
  Cells header;
  const std::string &file;
  std::string timeHeading;
  Micros unit{};
};

} // namespace

Recording readCsv(std::string_view text, const std::string &file, const ReadOptions &options) {
  for (const char separator : {',', ';', '\t', '|'}) {
    RowSplitter rows(text, separator);
    for (Cells cells; rows.line <= maxLinesAboveHeader && !(cells = rows.next()).empty();)
      if (cells.size() > 1 && std::ranges::any_of(cells, [](const std::string &cell) {
            return unitOfHeading(cell).has_value();
          }))
        return CsvReader(rows, cells, file, options).read();
  }
  throw InputError(file + ": neither JSON, nor a table whose header names the parameters and a "
                          "column such as time_ms");
}

} // namespace tiletune::inline tuner_formats
