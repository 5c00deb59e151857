#include "results/Database.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/process/Process.h"
#include "results/Schema.h"

#include <SQLiteCpp/Backup.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <fstream>
#include <thread>
#include <unistd.h>

namespace tiletune::inline results {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

int currentVersion() { return static_cast<int>(migrations().size()); }

[[noreturn]] void refuseForeign(const fs::path &path) {
  throw InputError(path.string() + " is not a tiletune database, and is left as it is; name "
                                   "another file with --db");
}

void checkIdentity(const fs::path &path, int application, int version) {
  if (application != applicationId || version < 1)
    refuseForeign(path);
  if (version > currentVersion())
    throw InputError(
        fmt::format("{} is from a newer tiletune (format {}; this one reads up to {}), "
                    "and is left as it is; upgrade, or name another file with --db",
                    path.string(), version, currentVersion()));
}

/// The journal that the file has; none if it is missing or empty. It is read directly, since SQLite
/// may roll back or checkpoint whatever it opens.
std::optional<Journal> inspectHeader(const fs::path &path) {
  std::error_code error;
  if (!fs::exists(path, error))
    return std::nullopt;
  if (!fs::is_regular_file(path, error))
    refuseForeign(path);
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw EnvironmentError("cannot read " + path.string() + ": " + systemErrorText());
  std::array<char, 100> header{};
  file.read(header.data(), header.size());
  if (file.gcount() == 0)
    return std::nullopt;
  if (!file || std::string_view(header.data(), 15) != "SQLite format 3")
    refuseForeign(path);
  const auto word = [&](std::size_t offset) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < 4; ++i)
      value = (value << 8U) | static_cast<unsigned char>(header.at(offset + i));
    return static_cast<int>(value);
  };
  checkIdentity(path, word(68), word(60));
  return header[18] == 2 ? Journal::Wal : Journal::Rollback;
}

/// Waits for another writer for up to ten minutes, but not after Ctrl-C.
int waitForLock(void *, int attempts) {
  std::this_thread::sleep_for(10ms);
  return attempts < (interruptRequested() ? 10 : 60'000) ? 1 : 0;
}

std::string uriOf(const fs::path &path) {
  std::string uri = "file:";
  for (const char letter : path.string())
    uri += fmt::format("%{:02x}", static_cast<unsigned char>(letter));
  return uri;
}

} // namespace

Database::Database(fs::path file, Mode mode) : path(std::move(file)) {
  if (path.empty())
    throw InputError("the database's name is empty; name a file with --db");
  const std::optional<Journal> found = mode == Mode::Scratch ? std::nullopt : inspectHeader(path);
  read([&] {
    connect(mode, found);
    sqlite3_busy_handler(sql().getHandle(), waitForLock, nullptr);
    if (mode != Mode::Write) {
      upgrade(mode);
      return;
    }
    // One that has the rollback journal keeps it: the machine that serves it to others sees a disk
    // of its own.
    const Journal allowed = journalFor(path);
    const bool usesWal = allowed == Journal::Wal &&
                         (found != Journal::Rollback || environmentVariable("TUNE_JOURNAL"));
    if (!usesWal && found == Journal::Wal)
      setJournal("DELETE");
    upgrade(mode);
    // After the schema, so that the identity is in the main file.
    if (usesWal)
      setJournal("WAL");
    sql().exec(fmt::format("PRAGMA synchronous = {}; PRAGMA foreign_keys = ON",
                           usesWal ? "NORMAL" : "FULL"));
  });
}

/// The switch does not wait for locks by itself.
void Database::setJournal(const std::string &name) {
  const std::string pragma = "PRAGMA journal_mode = " + name;
  for (int attempt = 0; sql().tryExec(pragma) == SQLITE_BUSY;)
    if (waitForLock(nullptr, attempt++) == 0)
      sql().exec(pragma);
}

void Database::connect(Mode mode, std::optional<Journal> found) {
  // Absolute, so that a name such as :memory: is a file like any other.
  const fs::path file = fs::absolute(path);
  const auto open = [&](const std::string &name, int flags) {
    connection = std::make_unique<SQLite::Database>(name, flags);
  };
  if (mode == Mode::Write) {
    if (std::error_code ignored; !fs::is_directory(file.parent_path(), ignored))
      throw InputError(fmt::format("cannot create {}: its folder does not exist", path.string()));
    open(file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  } else if (!found) {
    open(":memory:", SQLite::OPEN_READWRITE);
  } else if (found == Journal::Wal && access(file.parent_path().c_str(), W_OK) != 0 &&
             !fs::exists(file.string() + "-wal")) {
    // SQLite could not create the files that it keeps beside a database in use.
    open(uriOf(file) + "?immutable=1", SQLite::OPEN_READONLY | SQLite::OPEN_URI);
  } else {
    open(file, SQLite::OPEN_READWRITE);
  }
}

void Database::upgrade(Mode mode) {
  const auto readVersion = [&] {
    SQLite::Statement query(sql(), "SELECT *, (SELECT count(*) FROM sqlite_schema) "
                                   "FROM pragma_application_id, pragma_user_version");
    query.executeStep();
    if (query.getColumn(2).getInt() > 0)
      checkIdentity(path, query.getColumn(0), query.getColumn(1));
    return query.getColumn(1).getInt();
  };
  if (readVersion() == currentVersion())
    return;
  // A reader leaves the file as it is, so that the release that wrote it can still open it.
  if (mode == Mode::Read) {
    auto copy =
        std::make_unique<SQLite::Database>("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    SQLite::Backup(*copy, sql()).executeStep();
    connection = std::move(copy);
  }
  write([&] {
    // Another process may have done it meanwhile.
    for (int version = readVersion(); version < currentVersion(); ++version)
      sql().exec(migrations()[version]);
    sql().exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", applicationId,
                           currentVersion()));
  });
}

void Database::explain(const SQLite::Exception &error) const {
  const int code = error.getErrorCode() & 0xff;
  if (code == SQLITE_BUSY)
    throwIfInterrupted();
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
    throw InputError(fmt::format("{} is damaged ({}); restore it, or name another file with --db",
                                 path.string(), error.what()));
  if (const int detail = error.getExtendedErrorCode();
      detail == SQLITE_IOERR_LOCK || detail == SQLITE_IOERR_RDLOCK)
    throw EnvironmentError(path.string() + " is on a filesystem whose locks do not work; give --db "
                                           "a file on a local disk");
  if (code == SQLITE_CANTOPEN && fs::exists(path.string() + "-wal"))
    throw EnvironmentError(
        fmt::format("{0}: its last trials are in {0}-wal, which cannot be read in a folder that is "
                    "not writable; copy both files elsewhere",
                    path.string()));
  const bool full = code == SQLITE_FULL || code == SQLITE_IOERR;
  throw EnvironmentError(fmt::format(
      "{}: {}{}", path.string(), error.what(),
      full ? "; if the disk is full, free some space and run again: the stored trials are whole"
           : ""));
}

} // namespace tiletune::inline results
