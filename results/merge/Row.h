#pragma once

// Rows with whatever columns their table has, so that a merge carries those of later formats too.

#include "results/Database.h"
#include "results/Records.h"

#include <map>
#include <variant>

namespace tiletune::inline results {

using Blob = std::vector<char>;
using Cell = std::variant<std::monostate, std::int64_t, double, std::string, Blob>;

struct Row {
  std::map<std::string, Cell> cells;

  Cell &operator[](const std::string &column) { return cells.at(column); }
  const Cell &operator[](const std::string &column) const { return cells.at(column); }
  // Null reads as zero or as empty text.
  std::int64_t integer(const std::string &column) const;
  double real(const std::string &column) const;
  std::string text(const std::string &column) const;
  RowId id() const { return integer("id"); }
  bool has(const std::string &column) const { return cells.at(column).index() != 0; }
  /// The values of all other columns, which tell a row wherever it is stored.
  std::vector<Cell> without(std::initializer_list<std::string_view> columns) const;
};

/// Finds rows again by their contents. Equal ones are matched in their order, each once.
class KnownRows {
public:
  void add(std::vector<Cell> content, RowId id) { ids.emplace(std::move(content), id); }
  /// The id of the first that has not been taken; 0 if there is none.
  RowId take(const std::vector<Cell> &content) {
    const auto found = ids.lower_bound(content);
    return found != ids.end() && found->first == content ? ids.extract(found).mapped() : 0;
  }

private:
  std::multimap<std::vector<Cell>, RowId> ids;
};

/// Runs statements on one database, and keeps them prepared.
class Tables {
public:
  explicit Tables(Database &database) : database(database) {}

  std::vector<Row> query(const std::string &sql, const std::vector<Cell> &values = {});
  /// Gives `row` a new id, if its table has ids.
  void insert(const std::string &table, Row &row);
  void update(const std::string &table, const Row &row);

private:
  Database &database;
  std::map<std::string, SQLite::Statement> statements;
};

} // namespace tiletune::inline results
