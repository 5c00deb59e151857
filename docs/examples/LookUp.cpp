// look-up DATABASE SPACE NAME=VALUE...: prints the configuration to use for one problem.

#include "tuner/Lookup.h"

#include "core/Error.h"
#include "tuner/space/Problem.h"

#include <iostream>

int main(int argc, char **argv) {
  return tiletune::reportingErrors("look-up", [&] {
    if (argc < 3)
      throw tiletune::InputError("usage: look-up DATABASE SPACE NAME=VALUE...");
    const std::optional<tiletune::Answer> answer =
        tiletune::lookUp(argv[1], {.space = argv[2],
                                   .values = tiletune::parseSettings({argv + 3, argv + argc}),
                                   .nearest = true});
    if (!answer)
      return 1;
    std::cout << describe(answer->config) << (answer->exact ? "" : " (inexact)") << " on "
              << answer->source.study.device << "\n";
    return 0;
  });
}
