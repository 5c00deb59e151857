#include "core/Error.h"
#include "tuner/cli/CommandLine.h"

int main(int argc, char **argv) {
  return tiletune::reportingErrors("tune", [&] { return tiletune::runCommandLine(argc, argv); });
}
