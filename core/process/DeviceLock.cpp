#include "core/process/DeviceLock.h"

#include "core/Error.h"
#include "core/process/Process.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace tiletune::inline core_process {
namespace {

[[noreturn]] void cannotLock(const std::string &path) {
  throw EnvironmentError("cannot lock " + path + ": " + systemErrorText() +
                         "; set TUNE_LOCK_DIR to a writable local folder");
}

Descriptor lock(const std::string &path, int kind, const std::function<void()> &waiting) {
  // In /tmp, O_CREAT is refused for a file that another user made; reading is enough for flock.
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor file(open(path.c_str(), flags | O_CREAT | O_EXCL, 0444));
  if (file.isOpen())
    fchmod(file.get(), 0444);
  else if (errno == EEXIST)
    file = Descriptor(open(path.c_str(), flags));
  if (!file.isOpen())
    cannotLock(path);
  if (flock(file.get(), kind | LOCK_NB) != 0) {
    waiting();
    while (flock(file.get(), kind) != 0)
      if (errno != EINTR)
        cannotLock(path);
  }
  return file;
}

} // namespace

DeviceLock::DeviceLock(const std::string &identity, bool shared,
                       const std::function<void()> &waiting) {
  const std::string stem =
      environmentVariable("TUNE_LOCK_DIR").value_or("/tmp") + "/tiletune-" + identity;
  // flock is not fair. Whoever waits holds the turnstile, so the holder cannot come straight back.
  const Descriptor turnstile = lock(stem + ".next", LOCK_EX, waiting);
  file = lock(stem + ".lock", shared ? LOCK_SH : LOCK_EX, waiting);
}

} // namespace tiletune::inline core_process
