#pragma once

#include "results/Journal.h"

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <optional>

namespace tiletune::inline results {

/// A connection to a database in the current format.
class Database {
public:
  enum class Mode : std::uint8_t {
    Read,    ///< A missing file reads as an empty database, and is not created.
    Write,   ///< A missing file is created.
    Scratch, ///< An empty database in memory. The name is only for messages.
  };

  /// Throws InputError, and leaves the file untouched, if it is not ours or is from a later
  /// release.
  Database(std::filesystem::path file, Mode mode);

  /// The file as the user named it.
  std::string name() const { return path.string(); }
  SQLite::Database &sql() { return *connection; }

  /// Runs `body`. SQLite's errors come out as ours, with the file's name.
  template <typename Body>
  auto read(const Body &body) {
    try {
      return body();
    } catch (const SQLite::Exception &error) {
      explain(error);
    }
  }

  /// The same in a transaction, which has all of its effects or none.
  template <typename Body>
  void write(const Body &body) {
    read([&] {
      SQLite::Transaction transaction(sql(), SQLite::TransactionBehavior::IMMEDIATE);
      body();
      transaction.commit();
    });
  }

private:
  void connect(Mode mode, std::optional<Journal> found);
  void setJournal(const std::string &name);
  void upgrade(Mode mode);
  [[noreturn]] void explain(const SQLite::Exception &error) const;

  std::filesystem::path path;
  std::unique_ptr<SQLite::Database> connection;
};

} // namespace tiletune::inline results
