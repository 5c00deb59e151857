#pragma once

namespace tiletune {

/// Reads the arguments of `tune`, and runs the command. Returns its exit status.
int runCommandLine(int argc, char **argv);

} // namespace tiletune
