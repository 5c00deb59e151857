#include "tuner/cli/output/OutputFile.h"

#include "core/Error.h"
#include "core/io/AtomicWrite.h"

namespace tiletune {

namespace fs = std::filesystem;

fs::path checkOutputPath(const Options &options, const std::string &name) {
  std::error_code ignored;
  std::vector<std::string> databases = options.files;
  databases.push_back(options.database);
  for (const std::string &database : databases)
    if (fs::equivalent(name, database, ignored))
      throw InputError(name + " is the database; name another file");
  if (!fs::is_directory(fs::absolute(name).parent_path(), ignored))
    throw InputError("cannot create " + name + ": its folder does not exist");
  if (fs::is_other(name, ignored) || fs::is_directory(name, ignored))
    throw InputError(name + " is not a plain file; name another");
  return fs::is_symlink(name, ignored) ? fs::weakly_canonical(name) : fs::path(name);
}

void writeOutput(const Options &options, const std::string &text) {
  writeFiles({{checkOutputPath(options, options.output), text}}, /*overwrite=*/true);
}

} // namespace tiletune
