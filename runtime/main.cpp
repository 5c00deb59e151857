// tune-run: the worker that verifies and times kernels on one device.

#include "core/Error.h"
#include "core/Version.h"
#include "core/process/Relay.h"
#include "runtime/Runner.h"

#include <fmt/core.h>

int main(int argc, char **argv) {
  return tiletune::reportingErrors("tune-run", [&] {
    const std::string_view option = argc == 2 ? argv[1] : "";
    if (option == "--worker") {
      tiletune::Runner runner;
      tiletune::serveRequests(std::bind_front(&tiletune::Runner::handle, &runner));
    }
    if (option == "--relay")
      tiletune::serveAsRelay();
    if (option == "--version") {
      fmt::print("{}\n", tiletune::releaseVersion());
      return tiletune::Success;
    }
    fmt::print("tune-run verifies and times kernels. `tune` starts it, as `tune-run --worker`, or "
               "behind a launcher as `tune-run --relay`.\n");
    return option == "--help" ? tiletune::Success : tiletune::BadInput;
  });
}
