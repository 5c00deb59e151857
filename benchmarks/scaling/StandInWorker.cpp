// Plays tune-compile and tune-run. It sleeps for $STAND_IN_COMPILE_MS over a compilation and for
// $STAND_IN_RUN_MS over a kernel, and makes the times up: nothing that it reports is a measurement.

#include "core/Error.h"
#include "core/process/Process.h"
#include "core/process/Relay.h"
#include "core/process/WorkerLoop.h"

#include <cmath>
#include <sstream>
#include <thread>

namespace tiletune {
namespace {

void take(const char *variable) {
  std::this_thread::sleep_for(
      std::chrono::milliseconds(std::stoi(environmentVariable(variable).value_or("0"))));
}

/// A bumpy bowl over the numbers in the first string of the code, so that a search has work to do.
Measurement timeOf(const Kernel &kernel) {
  std::istringstream numbers(kernel.code.substr(kernel.code.find('"') + 1));
  double time = 100;
  for (int value = 0, previous = 0; numbers >> value; previous = value)
    time += ((value - 2) * (value - 2)) + (3 * std::sin(value * previous));
  return {std::vector(10, Micros(time))};
}

Message answer(const Message &request, const Notify &) {
  if (const auto *compile = std::get_if<Compile>(&request)) {
    take("STAND_IN_COMPILE_MS");
    return Compiled{{compile->sources.at(0).text}};
  }
  if (const auto *measure = std::get_if<Measure>(&request)) {
    take("STAND_IN_RUN_MS");
    Measurement times = timeOf(measure->kernel);
    // So that the search has failures to model too.
    if (std::lround(times.samples[0].count()) % 10 == 0)
      return Failure{Status::WrongResult, "verify", "made up"};
    return times;
  }
  if (const auto *retime = std::get_if<Retime>(&request)) {
    take("STAND_IN_RUN_MS");
    Retimed retimed;
    for (const Kernel &kernel : retime->kernels)
      retimed.kernels.push_back(timeOf(kernel));
    return retimed;
  }
  if (std::holds_alternative<OpenDevice>(request))
    return DeviceInfo{.name = "Stand-in (not a device)",
                      .machine = {Target::Cuda, "sm_90"},
                      .hostName = "nowhere"};
  if (std::holds_alternative<DescribeToolchain>(request))
    return Toolchain{"stand-in"};
  return std::holds_alternative<Prepare>(request) ? Message(Prepared{}) : Done{};
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("stand-in", [&]() -> int {
    if (argc == 2 && std::string_view(argv[1]) == "--relay")
      tiletune::serveAsRelay();
    tiletune::serveRequests(tiletune::answer);
  });
}
