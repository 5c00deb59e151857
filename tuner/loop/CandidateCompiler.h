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
                    CompilePool &pool, Machine machine, std::optional<Machine> emulatorHost,
                    std::function<void(const std::string &)> warn)
      : file(file), problem(problem), referenceValues(std::move(referenceValues)), pool(pool),
        machine(std::move(machine)), emulatorHost(std::move(emulatorHost)), warn(std::move(warn)) {}

  /// Compiles the payload without its schedule, for `host`. Tries `first`, then samples of `valid`,
  /// and throws InputError if the payload or the schedule is broken for them all.
  Signature findReference(const ValidSet &valid, const Config &first, const Machine &host);

  // These come after findReference, on any thread.
  std::string referenceDigest() const;
  Prepare buildReference(const Machine &host);
  std::vector<Build> build(std::span<const Config> configs);

private:
  using Results = std::vector<CompilePool::Result>;

  std::vector<Value::List> variablesOf(std::span<const Config> configs) const;
  Results compile(const std::vector<Value::List> &variables, Compile::Mode mode,
                  const Machine &target);
  Prepare toReference(CompilePool::Result result) const;
  std::optional<Kernel> buildComparison();
  Config findUnbroken(const ValidSet &valid, const Config &first);
  std::string describe(Diagnostic diagnostic, const Value::List &variables) const;
  Failure describe(const CompileFailure &failure, const Value::List &variables) const;

  const SpaceFile &file;
  const Problem &problem;
  Value::List referenceValues;
  CompilePool &pool;
  Machine machine;
  std::optional<Machine> emulatorHost;
  std::function<void(const std::string &)> warn;
  Machine referenceHost;
  Prepare reference;
};

} // namespace tiletune::inline tuner_loop
