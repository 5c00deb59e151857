#include "results/merge/Row.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline results {
namespace {

template <typename Type>
Type valueOrZero(const Cell &cell) {
  const auto *value = std::get_if<Type>(&cell);
  return value ? *value : Type();
}

Cell cellOf(const SQLite::Column &column) {
  if (column.isInteger())
    return column.getInt64();
  if (column.isFloat())
    return column.getDouble();
  if (column.isNull())
    return {};
  const bool isText = column.isText();
  std::string bytes = column.getString();
  return isText ? Cell(std::move(bytes)) : Blob(bytes.begin(), bytes.end());
}

void bindCell(SQLite::Statement &statement, int place, const Cell &cell) {
  std::visit(
      [&]<typename Type>(const Type &value) {
        if constexpr (std::is_same_v<Type, std::monostate>)
          statement.bind(place);
        else if constexpr (std::is_same_v<Type, Blob>)
          statement.bind(place, value.empty() ? "" : value.data(), static_cast<int>(value.size()));
        else
          statement.bind(place, value);
      },
      cell);
}

/// The names of the columns, quoted, and their values.
std::pair<std::vector<std::string>, std::vector<Cell>> columnsOf(const Row &row) {
  std::pair<std::vector<std::string>, std::vector<Cell>> columns;
  for (const auto &[name, cell] : row.cells) {
    std::string quoted = "\"";
    for (const char letter : name)
      quoted.append(letter == '"' ? 2 : 1, letter);
    columns.first.push_back(quoted + '"');
    columns.second.push_back(cell);
  }
  return columns;
}

} // namespace

std::int64_t Row::integer(const std::string &column) const {
  return valueOrZero<std::int64_t>(cells.at(column));
}

double Row::real(const std::string &column) const { return valueOrZero<double>(cells.at(column)); }

std::string Row::text(const std::string &column) const {
  return valueOrZero<std::string>(cells.at(column));
}

std::vector<Cell> Row::without(std::initializer_list<std::string_view> columns) const {
  std::vector<Cell> values;
  for (const auto &[name, cell] : cells)
    if (std::ranges::find(columns, name) == columns.end())
      values.push_back(cell);
  return values;
}

std::vector<Row> Tables::query(const std::string &sql, const std::vector<Cell> &values) {
  return database.read([&] {
    SQLite::Statement &statement = statements.try_emplace(sql, database.sql(), sql).first->second;
    statement.reset();
    for (int place = 1; const Cell &value : values)
      bindCell(statement, place++, value);
    std::vector<Row> rows;
    while (statement.executeStep()) {
      Row &row = rows.emplace_back();
      for (int i = 0; i < statement.getColumnCount(); ++i)
        row.cells[statement.getColumnName(i)] = cellOf(statement.getColumn(i));
    }
    return rows;
  });
}

void Tables::insert(const std::string &table, Row &row) {
  const bool hasId = row.cells.erase("id") > 0;
  const auto [names, values] = columnsOf(row);
  query(fmt::format("INSERT INTO {} ({}) VALUES ({})", table, fmt::join(names, ", "),
                    fmt::join(std::string(names.size(), '?'), ", ")),
        values);
  if (hasId)
    row.cells["id"] = database.sql().getLastInsertRowid();
}

void Tables::update(const std::string &table, const Row &row) {
  Row rest = row;
  rest.cells.erase("id");
  auto [names, values] = columnsOf(rest);
  values.emplace_back(row.id());
  query(fmt::format("UPDATE {} SET {} = ? WHERE id = ?", table, fmt::join(names, " = ?, ")),
        values);
}

} // namespace tiletune::inline results
