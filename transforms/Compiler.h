#pragma once

#include "core/process/WorkerLoop.h"

#include <memory>

namespace tiletune::inline transforms {

/// Applies schedules and lowers the result. The only way into MLIR for the rest of the project.
class Compiler {
public:
  Compiler();
  ~Compiler();

  /// Returns Compiled or CompileFailure, and reports each stage to `notify` as it begins.
  /// Throws EnvironmentError if ptxas is missing or broken.
  Message compile(const Compile &request, const Notify &notify);

private:
  struct State;
  std::unique_ptr<State> state;
};

/// Throws EnvironmentError if a tool that `target` needs is missing.
Toolchain describeToolchain(Target target);

/// Prints the module on stdout, or else the error on stderr and returns false.
bool printBytecode(const std::string &file);

} // namespace tiletune::inline transforms
