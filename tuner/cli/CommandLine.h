#pragma once

namespace tiletune::inline tuner_cli {

/// Reads the arguments of `tune`, and runs the command. Returns its exit status.
int runCommandLine(int argc, char **argv);

} // namespace tiletune::inline tuner_cli
