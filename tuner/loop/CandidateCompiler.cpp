#include "tuner/loop/CandidateCompiler.h"

#include "core/ComparisonKernel.h"
#include "core/Digest.h"
#include "core/Error.h"
#include "core/LaunchMetrics.h"
#include "core/Text.h"
#include "results/Messages.h"
#include "runtime/host/Cpuid.h"
#include "tuner/search/Order.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_loop {

std::vector<Value::List> CandidateCompiler::variablesOf(std::span<const Config> configs) const {
  std::vector<Value::List> variables;
  variables.reserve(configs.size());
  for (const Config &config : configs)
    variables.push_back(problem.space.variables(config));
  return variables;
}

CandidateCompiler::Results CandidateCompiler::compile(const std::vector<Value::List> &variables,
                                                      Compile::Mode mode, const Machine &target,
                                                      bool checksAccesses) {
  return pool.compile(variables.size(), [&](std::size_t i) {
    Compile request{mode, {}, file.entry, problem.arguments, target, isEmulated};
    request.checksAccesses = checksAccesses && !infoOf(target.target).isGpu;
    for (const Template &source : file.sources)
      request.sources.push_back(source.render(variables[i]));
    return request;
  });
}

std::string CandidateCompiler::describe(Diagnostic diagnostic, const Value::List &variables) const {
  if (diagnostic.file.empty())
    return diagnostic.message;
  if (diagnostic.line == 0)
    return diagnostic.file + ": " + diagnostic.message;
  for (const Template &source : file.sources) {
    if (source.source().name == diagnostic.file) {
      source.relocate(diagnostic, variables);
      break;
    }
  }
  return fmt::format("{}:{}:{}: {}", diagnostic.file, diagnostic.line, diagnostic.column,
                     diagnostic.message);
}

Failure CandidateCompiler::describe(const CompileFailure &failure,
                                    const Value::List &variables) const {
  std::string reason;
  for (const Diagnostic &diagnostic : failure.diagnostics)
    reason += (reason.empty() ? "" : "\nnote: ") + describe(diagnostic, variables);
  return {failure.status, failure.stage, reason};
}

/// A transform that declines its values is not broken, and neither is one that crashes on them.
Config CandidateCompiler::findUnbroken(const ValidSet &valid, const Config &first) {
  constexpr std::size_t mostProbes = 200;
  const Order order = randomOrder(valid, 0);
  std::vector<Config> batch = {first};
  std::string firstReason;
  for (std::size_t probes = 0; !batch.empty() && probes <= mostProbes;) {
    const Results results = compile(variablesOf(batch), Compile::Mode::ScheduleOnly, machine);
    for (std::size_t i = 0; i < batch.size(); ++i, ++probes) {
      const auto *failure = std::get_if<CompileFailure>(&results[i]);
      if (!failure || failure->status != Status::CompileError)
        return batch[i];
      if (probes == 0)
        firstReason = describe(*failure, problem.space.variables(first)).reason;
    }
    batch.clear();
    for (std::optional<Config> config; batch.size() < 8 && (config = order());)
      batch.push_back(*config);
  }
  if (valid.size() <= 1)
    throw InputError(firstReason);
  throw InputError(fmt::format("{}\n{} fail; this is the error for {}", firstReason,
                               valid.size() <= mostProbes
                                   ? fmt::format("all {} configurations", valid.size())
                                   : fmt::format("all of {} sampled configurations", mostProbes),
                               tiletune::describe(problem.space.bindings(first))));
}

Prepare CandidateCompiler::toReference(CompilePool::Result result) const {
  if (const auto *failure = std::get_if<CompileFailure>(&result))
    throw InputError(
        describe(*failure, referenceValues).reason +
        "\nthis came of compiling the payload for the CPU without its schedule, as the "
        "reference that candidates are verified against");
  auto &compiled = std::get<Compiled>(result);
  return {std::move(compiled.signature), std::move(compiled.kernel), problem.arguments,
          file.tolerance};
}

Signature CandidateCompiler::findReference(const ValidSet &valid, const Config &first,
                                           const Machine &host) {
  const Config unbroken = findUnbroken(valid, first);
  Results results = compile({referenceValues}, Compile::Mode::Reference, host);
  // The default's values may be ones with which a schedule in the payload's file does not parse.
  if (std::holds_alternative<CompileFailure>(results[0])) {
    referenceValues = problem.space.variables(unbroken);
    results = compile({referenceValues}, Compile::Mode::Reference, host);
  }
  reference = toReference(std::move(results[0]));
  referenceHost = host;
  problem.data.checkAgainst(reference.signature);
  return reference.signature;
}

std::string CandidateCompiler::referenceDigest() const {
  Prepare anonymous = reference;
  anonymous.reference.metrics.clear();
  for (ArgumentSpec &argument : anonymous.arguments)
    if (argument.file)
      argument.file = ArrayFile{.digest = argument.file->digest};
  return digest({encodeFrame(anonymous)});
}

/// Without it the runner keeps to plain data, and says so.
void CandidateCompiler::instrument(Prepare &request, const Machine &host) {
  Results instrumented = compile({referenceValues}, Compile::Mode::Instrumented, host);
  if (auto *compiled = std::get_if<Compiled>(instrumented.data())) {
    request.instrumented = std::move(compiled->kernel);
    request.facts = std::move(compiled->facts);
  } else {
    warn("the reference could not be instrumented: " +
         describe(std::get<CompileFailure>(instrumented[0]), referenceValues).reason);
  }
}

Prepare CandidateCompiler::buildReference(const Machine &host) {
  Prepare request =
      host == referenceHost
          ? reference
          : toReference(compile({referenceValues}, Compile::Mode::Reference, host)[0]);
  problem.data.addTo(request);
  // A group's winner is verified in full as part of its payload. But an index needs its range.
  if (!file.isGroup || std::ranges::any_of(request.signature.operands, [](const Operand &operand) {
        return !isFloat(operand.type);
      }))
    instrument(request, host);
  if (infoOf(machine.target).isGpu && !isEmulated)
    request.comparison = buildComparison();
  return request;
}

/// `--timeout` may be too short for it, and the host can compare too.
std::optional<Kernel> CandidateCompiler::buildComparison() {
  Results results = pool.compile(1, [&](std::size_t) {
    return Compile{.sources = {{"compare.mlir", std::string(comparisonKernelSource())}},
                   .machine = machine};
  });
  if (auto *compiled = std::get_if<Compiled>(results.data()))
    return std::move(compiled->kernel);
  const auto *failure = std::get_if<CompileFailure>(results.data());
  warn("the host compares the results, which makes each trial slower, since the kernel for that "
       "did not compile: " +
       (failure ? describe(*failure, {}).reason : std::get<Lost>(results[0]).reason));
  return std::nullopt;
}

void CandidateCompiler::reportWarnings(const Compiled &compiled, const Value::List &variables) {
  constexpr std::size_t longestNote = 1000;
  std::string note;
  for (const Diagnostic &warning : compiled.warnings) {
    const std::string text = describe(warning, variables);
    warn(text);
    // One without a place is about the whole space.
    if (warning.line > 0)
      note = joinNotes(note, fmt::format("warning: {}", text));
  }
  if (note.empty())
    return;
  const std::scoped_lock lock(mutex);
  warnings.try_emplace(compiled.kernel.digest(), abbreviate(note, longestNote));
}

std::string CandidateCompiler::warningsOf(const Kernel &kernel) const {
  const std::scoped_lock lock(mutex);
  const auto found = warnings.find(kernel.digest());
  return found == warnings.end() ? "" : found->second;
}

std::vector<Build> CandidateCompiler::build(std::span<const Config> configs, bool checksAccesses) {
  const std::vector<Value::List> variables = variablesOf(configs);
  std::vector<Build> builds;
  for (auto &result : compile(variables, Compile::Mode::Candidate, machine, checksAccesses)) {
    const Value::List &config = variables[builds.size()];
    if (const auto *lost = std::get_if<Lost>(&result)) {
      builds.emplace_back(*lost);
      continue;
    }
    if (const auto *failure = std::get_if<CompileFailure>(&result)) {
      builds.emplace_back(describe(*failure, config));
      continue;
    }
    auto &compiled = std::get<Compiled>(result);
    reportWarnings(compiled, config);
    if (infoOf(machine.target).isGpu)
      compiled.kernel.metrics = metricsOf(compiled.kernel.launches, gpuInfoOf(machine.arch));
    if (const auto missing = missingInstructionSets(compiled.cpuFeatures, referenceHost);
        !missing.empty())
      warn(fmt::format("code for {} may use {}, which this CPU lacks; a candidate that does is "
                       "recorded as a crash",
                       machine.arch, fmt::join(missing, ", ")));
    if (compiled.signature.operands == reference.signature.operands)
      builds.emplace_back(std::move(compiled.kernel));
    else
      builds.emplace_back(Failure{Status::CompileError, "parse",
                                  "a parameter changes the payload's arguments or results; what "
                                  "does that belongs under \"problems\""});
  }
  return builds;
}

} // namespace tiletune::inline tuner_loop
