#include "tuner/cli/output/OutputFile.h"

#include "core/Error.h"
#include "core/io/AtomicWrite.h"

namespace tiletune::inline tuner_cli {

namespace fs = std::filesystem;

fs::path checkOutputPath(const std::string &name, const std::vector<std::string> &databases) {
  std::error_code ignored;
  for (const std::string &database : databases)
    if (fs::equivalent(name, database, ignored))
      throw InputError(name + " is the database; name another file");
  if (!fs::is_directory(fs::absolute(name).parent_path(), ignored))
    throw InputError("cannot create " + name + ": its folder does not exist");
  if (fs::is_other(name, ignored) || fs::is_directory(name, ignored))
    throw InputError(name + " is not a plain file; name another");
  return fs::is_symlink(name, ignored) ? fs::weakly_canonical(name) : fs::path(name);
}

void writeOutput(const std::string &name, const std::string &text, const std::string &database) {
  writeFiles({{checkOutputPath(name, {database}), text}}, /*overwrite=*/true);
}

void makeFolder(const std::string &name) {
  std::error_code error;
  if (fs::create_directories(name, error); error)
    throw InputError("cannot make the folder " + name + ": " + error.message());
}

} // namespace tiletune::inline tuner_cli
