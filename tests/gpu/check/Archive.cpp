#include "tests/gpu/check/Archive.h"

#include "core/Error.h"
#include "core/process/Process.h"

#include <SQLiteCpp/Database.h>

#include <cstdlib>

namespace tiletune {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Archive::Archive(fs::path file, std::uintmax_t limit) : file(std::move(file)), limit(limit) {
  std::string name = fs::absolute(fs::temp_directory_path() / "tiletune-gpu-check-XXXXXX");
  if (!mkdtemp(name.data()))
    throwSystemError("cannot make " + name);
  temporary = name;
  contents = temporary / "results";
  fs::create_directory(contents);
}

Archive::~Archive() {
  std::error_code ignored;
  fs::remove_all(temporary, ignored);
}

std::string Archive::update() const {
  std::string remark;
  if (pack(true) > limit) {
    dropKernels();
    remark = "To fit the archive, its databases keep the code of the finalists only.";
    if (pack(true) > limit) {
      pack(false);
      remark = "To fit the archive, the databases are left out.";
    }
  }
  fs::copy_file(temporary / "archive", file, fs::copy_options::overwrite_existing);
  return remark;
}

/// tar is in a group of its own and is waited for, so that it still runs after Ctrl-C.
std::uintmax_t Archive::pack(bool withDatabases) const {
  std::vector<std::string> command = {"tar", "-C", temporary, "-czf", temporary / "archive"};
  if (!withDatabases)
    command.emplace_back("--exclude=*.db*");
  command.push_back(contents.filename());
  Process tar(command);
  // Status 1 says that a file changed meanwhile, as when a process that was killed lingers.
  const std::optional<ExitStatus> status = tar.wait(20s);
  if (!status || status->signal != 0 || status->code > 1)
    throw EnvironmentError("tar and gzip could not pack " + contents.string());
  return fs::file_size(temporary / "archive");
}

void Archive::dropKernels() const {
  std::vector<fs::path> databases;
  for (const fs::path &path : fs::recursive_directory_iterator(contents))
    if (path.extension() == ".db")
      databases.push_back(path);
  // An error, as for a database whose making was cut off, only leaves the file as large as it is.
  for (const fs::path &path : databases)
    SQLite::Database(path.string(), SQLite::OPEN_READWRITE)
        .tryExec("DELETE FROM kernels WHERE digest NOT IN (SELECT kernel FROM trials WHERE kernel "
                 "NOTNULL AND (finals OR id IN (SELECT winner FROM studies))); VACUUM");
}

} // namespace tiletune
