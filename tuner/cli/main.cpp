#include "core/Error.h"
#include "tuner/cli/CommandLine.h"

#include <algorithm>
#include <csignal>
#include <sys/resource.h>

int main(int argc, char **argv) {
  // A file size limit is then an error like a full disk, after which nothing partial is left.
  std::signal(SIGXFSZ, SIG_IGN);
  // The parent may have left it ignored, which would hide how a worker ended.
  std::signal(SIGCHLD, SIG_DFL);
  // Each worker takes three descriptors, and the usual limit is 1024.
  if (rlimit limit = {}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 8192));
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  return tiletune::reportingErrors("tune", [&] { return tiletune::runCommandLine(argc, argv); });
}
