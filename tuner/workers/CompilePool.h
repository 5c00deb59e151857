#pragma once

#include "tuner/workers/Worker.h"

#include <memory>

namespace tiletune {

/// Compile workers, started when first needed and replaced when they die.
class CompilePool {
public:
  CompilePool(std::vector<std::string> command, std::size_t jobs, Seconds timeout)
      : command(std::move(command)), workers(jobs), timeout(timeout) {}

  /// Throws EnvironmentError if a tool that `target` needs is missing.
  Toolchain describe(Target target);

  /// Compiles in parallel, and answers in order. A request that hangs, or that ends a fresh worker
  /// too, has a CompileFailure. `request` is called on other threads.
  std::vector<std::variant<Compiled, CompileFailure>>
  compile(std::size_t count, const std::function<Compile(std::size_t)> &request);

private:
  Reply call(std::unique_ptr<Worker> &worker, const Message &request, Seconds limit) const;

  std::vector<std::string> command;
  std::vector<std::unique_ptr<Worker>> workers;
  Seconds timeout;
};

} // namespace tiletune
