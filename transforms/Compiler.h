#pragma once

#include "core/process/WorkerLoop.h"

#include <memory>

namespace tiletune {

class LlvmBackend;
class Pipelines;

/// Applies schedules and lowers the result. The only way into MLIR for the rest of the project.
class Compiler {
public:
  Compiler();
  ~Compiler();

  /// Returns Compiled or CompileFailure, and reports each stage to `notify` as it begins.
  /// Throws EnvironmentError if ptxas is missing or broken.
  Message compile(const Compile &request, const Notify &notify);

private:
  std::unique_ptr<Pipelines> pipelines;
  std::vector<std::unique_ptr<LlvmBackend>> backends;
  int uses = 0;
};

/// Throws EnvironmentError if a tool that `target` needs is missing.
Toolchain describeToolchain(Target target);

} // namespace tiletune
