#pragma once

#include "tuner/loop/Evaluator.h"
#include "tuner/space/Problem.h"
#include "tuner/space/ValidSet.h"
#include "tuner/workers/CompilePool.h"

namespace tiletune::inline tuner_loop {

/// Compiles one problem's configurations, and words MLIR's messages for the user's own files.
class CandidateCompiler {
public:
  /// `referenceValues` is what referenceVariables gives.
  CandidateCompiler(const SpaceFile &file, const Problem &problem, Value::List referenceValues,
                    CompilePool &pool, Machine machine, bool isEmulated,
                    std::function<void(const std::string &)> warn)
      : file(file), problem(problem), referenceValues(std::move(referenceValues)), pool(pool),
        machine(std::move(machine)), isEmulated(isEmulated), warn(std::move(warn)) {}

  /// Compiles the payload without its schedule, for `host`. Tries `first`, then samples of `valid`,
  /// and throws InputError if the payload or the schedule is broken for them all.
  Signature findReference(const ValidSet &valid, const Config &first, const Machine &host);

  // These come after findReference, on any thread.
  std::string referenceDigest() const;
  Prepare buildReference(const Machine &host);
  /// `checksAccesses` is as in Compile, and has no effect for a GPU.
  std::vector<Build> build(std::span<const Config> configs, bool checksAccesses = false);
  /// What MLIR warned of when it first built this code; empty if nothing.
  std::string warningsOf(const Kernel &kernel) const;

private:
  using Results = std::vector<CompilePool::Result>;

  std::vector<Value::List> variablesOf(std::span<const Config> configs) const;
  Results compile(const std::vector<Value::List> &variables, Compile::Mode mode,
                  const Machine &target, bool checksAccesses = false);
  Prepare toReference(CompilePool::Result result) const;
  void instrument(Prepare &request, const Machine &host);
  std::optional<Kernel> buildComparison();
  Config findUnbroken(const ValidSet &valid, const Config &first);
  std::string describe(Diagnostic diagnostic, const Value::List &variables) const;
  Failure describe(const CompileFailure &failure, const Value::List &variables) const;
  void reportWarnings(const Compiled &compiled, const Value::List &variables);

  const SpaceFile &file;
  const Problem &problem;
  Value::List referenceValues;
  CompilePool &pool;
  Machine machine;
  bool isEmulated;
  std::function<void(const std::string &)> warn;
  mutable std::mutex mutex;
  std::map<std::string, std::string> warnings; ///< By the kernel's digest.
  Machine referenceHost;
  Prepare reference;
};

} // namespace tiletune::inline tuner_loop
