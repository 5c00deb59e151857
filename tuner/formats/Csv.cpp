// A table with a column for each parameter, and one such as time_ms that is empty for a failure.
// KTT lists its failures in a second table.

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/expression/Expression.h"
#include "tuner/formats/CsvColumns.h"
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
using Role = CsvColumn::Role;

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

template <typename Number>
std::optional<Number> parseWhole(std::string_view text) {
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

class CsvReader {
public:
  CsvReader(RowSplitter rows, const std::string &file, const ReadOptions &options)
      : rows(rows), file(file), options(options) {}

  /// Returns whether `cells` are a header.
  bool takeHeader(const Cells &cells) {
    std::optional<std::vector<CsvColumn>> parsed = parseCsvHeader(cells);
    if (!parsed)
      return false;
    if (cells.size() > maxColumns)
      fail(fmt::format("the table is over the limit of {} columns", maxColumns));
    header = cells;
    columns = std::move(*parsed);
    timeHeading.clear();
    std::set<std::string> names;
    for (const auto &[name, role, spelling] : columns) {
      if ((role == Role::Time && !timeHeading.empty()) ||
          (role != Role::Ignored && !names.insert(name).second))
        fail(fmt::format("'{}' repeats an earlier column; keep only one", abbreviate(name, 60)));
      if (role != Role::Time)
        continue;
      timeHeading = name;
      const std::optional<Micros> named = parseTimeUnit(spelling);
      unit = named ? *named : givenTimeUnit(options, place());
    }
    if (names.contains("space_digest") && names.contains("duplicate_of"))
      fail(
          "this is tiletune's own CSV, which is for spreadsheets and loses the values' types; move "
          "trials with `tune merge`, or with `tune export --format t4`");
    return true;
  }

  std::vector<Recording> read() {
    for (Cells cells; !(cells = rows.next()).empty();) {
      if (rows.quoteIsOpen)
        fail("a quote is not closed");
      if (columns[0].role == Role::Kernel && cells[0] == header[0] && takeHeader(cells))
        continue;
      while (cells.size() > header.size() && cells.back().empty())
        cells.pop_back();
      if (cells.size() != header.size())
        fail(fmt::format("the row has {} cells, and the header {}", cells.size(), header.size()));
      if (cells != header)
        readRow(cells);
    }
    return std::move(recordings);
  }

private:
  std::string place() const { return fmt::format("{}:{}", file, rows.line); }
  [[noreturn]] void fail(const std::string &message) const {
    throw InputError(place() + ": " + message);
  }

  void readRow(const Cells &cells) {
    RecordedTrial trial;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (columns[i].role == Role::Time) {
        readTimeCell(cells[i], trial);
      } else if (columns[i].role == Role::Parameter) {
        trial.config.push_back({header[i], readValue(cells[i], header[i])});
      } else if (columns[i].role == Role::Error) {
        trial.status = Status::Crashed;
        trial.reason = cells[i].empty() ? "the file lists it as invalid" : cells[i];
      }
    }
    std::vector<RecordedTrial> &trials =
        recordingOfKernel(recordings, columns[0].role == Role::Kernel ? cells[0] : "").trials;
    if (!trials.empty() &&
        !std::ranges::equal(trial.config, trials[0].config, {}, &Binding::name, &Binding::name))
      fail("this table has other parameters than the kernel's first");
    trials.push_back(std::move(trial));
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
  const std::string &file;
  const ReadOptions &options;
  Cells header;
  std::vector<CsvColumn> columns;
  std::vector<Recording> recordings;
  std::string timeHeading;
  Micros unit{};
};

} // namespace

std::vector<Recording> readCsv(std::string_view text, const std::string &file,
                               const ReadOptions &options) {
  for (const char separator : {',', ';', '\t', '|'}) {
    RowSplitter rows(text, separator);
    for (Cells cells; rows.line <= maxLinesAboveHeader && !(cells = rows.next()).empty();)
      if (CsvReader reader(rows, file, options); reader.takeHeader(cells))
        return reader.read();
  }
  throw InputError(file + ": neither JSON, nor a table whose header names the parameters and a "
                          "column such as time_ms");
}

} // namespace tiletune::inline tuner_formats
