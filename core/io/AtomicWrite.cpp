#include "core/io/AtomicWrite.h"

#include "core/Error.h"
#include "core/process/Descriptor.h"

#include <fcntl.h>
#include <unistd.h>

namespace tiletune::inline core_io {

namespace fs = std::filesystem;

void writeFiles(const std::map<fs::path, std::string> &files, bool overwrite) {
  std::error_code ignored;
  for (const auto &[path, text] : files) {
    if (fs::is_directory(path, ignored))
      throw InputError(path.string() + " is a folder, so nothing was written; move it");
    if (!overwrite && fs::exists(fs::symlink_status(path, ignored)))
      throw InputError(path.string() + " exists, so nothing was written; move it, or pass --force");
  }
  const std::string suffix = "." + std::to_string(getpid()) + ".partial";
  for (const auto &[path, text] : files) {
    const Descriptor file(open((path.string() + suffix).c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               path.extension() == ".sh" ? 0777 : 0666));
    if (file.isOpen() && file.writeAll(text))
      continue;
    const std::string cause = systemErrorText();
    for (const auto &written : files)
      fs::remove(written.first.string() + suffix, ignored);
    throw EnvironmentError("cannot write " + path.string() + ": " + cause);
  }
  for (const auto &[path, text] : files)
    fs::rename(path.string() + suffix, path);
}

} // namespace tiletune::inline core_io
