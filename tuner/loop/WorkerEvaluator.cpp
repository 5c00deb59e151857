#include "tuner/loop/WorkerEvaluator.h"

#include "core/Digest.h"
#include "core/Error.h"
#include "core/TargetTable.h"
#include "core/VerificationCost.h"
#include "results/Messages.h"

namespace tiletune::inline tuner_loop {

Work WorkerEvaluator::prepare() {
  const Signature signature = compiler.findReference(valid, first, pool.device().host);
  verifiesAll |= isCheapToVerify(signature);
  const Prepared prepared =
      pool.prepare(std::bind_front(&CandidateCompiler::buildReference, &compiler));
  const double bytes = problem.bytes.value_or(prepared.bytes);
  MinimumWork minimum = prepared.minimum;
  if (problem.bytes && prepared.bytes > 0) {
    minimum.bytesRead *= bytes / prepared.bytes;
    minimum.bytesWritten *= bytes / prepared.bytes;
  }
  minimum.operations = problem.flops.value_or(minimum.operations);
  const auto cacheBytes = static_cast<double>(pool.device().cacheBytes);
  return {.bytes = bytes,
          .flops = problem.flops.value_or(signature.flops),
          .floor = prepared.floor,
          // The finals time a copy of that many bytes.
          .referenceDigest = digest({compiler.referenceDigest(), std::to_string(bytes)}),
          .gaps = prepared.gaps,
          .minimum = minimum,
          .footprint = prepared.bytes > 0 ? footprintFor(minimum.bytes(), cacheBytes) : 0};
}

DeviceLimits WorkerEvaluator::measureLimits(const MeasureLimits &request) {
  try {
    const RunnerLink::Result result = pool.run(request);
    if (const auto *answer = std::get_if<Message>(&result.answer))
      return std::get<DeviceLimits>(*answer);
  } catch (const RequestLost &) { // NOLINT(bugprone-empty-catch): a search can do without them.
  }
  return Evaluator::measureLimits(request);
}

Evaluation WorkerEvaluator::measure(const Kernel &kernel, std::optional<Micros> best) {
  Evaluation evaluation = run({kernel, best, verifiesAll});
  evaluation.isScreened = !verifiesAll;
  evaluation.note = joinNotes(evaluation.note, compiler.warningsOf(kernel));
  return evaluation;
}

Evaluation WorkerEvaluator::verify(const Config &config, const Kernel &kernel) {
  Measure request{.kernel = kernel, .verifiesFully = true, .timing = false};
  if (infoOf(pool.device().machine.target).isGpu)
    return run(request);
  // The build that reports its accesses is not stored.
  Build build = std::move(compiler.build({&config, 1}, /*checksAccesses=*/true).front());
  if (const auto *lost = std::get_if<Lost>(&build))
    return {*lost};
  if (const auto *failure = std::get_if<Failure>(&build))
    return {*failure};
  request.kernel = std::move(std::get<Kernel>(build));
  if (request.kernel.digest() != kernel.digest())
    return {Failure{Status::CompileError, "codegen",
                    "a second compilation gave other code, so the memory accesses of the code that "
                    "was timed cannot be checked; `--retry compile_error` tries it again"}};
  return run(request);
}

Evaluation WorkerEvaluator::run(const Measure &request) {
  RunnerLink::Result result;
  try {
    result = pool.run(request);
  } catch (const RequestLost &lost) {
    return {Lost{lost.what()}};
  }
  if (const auto *failure = std::get_if<Failure>(&result.answer))
    return {*failure, result.note};
  if (const auto *checked = std::get_if<Checked>(&std::get<Message>(result.answer)))
    return {*checked, result.note};
  return {std::get<Measurement>(std::get<Message>(result.answer)), result.note};
}

std::variant<Retimed, FailedKernel> WorkerEvaluator::retime(const Retime &request) {
  RunnerLink::Result result = pool.run(request);
  const auto *failure = std::get_if<Failure>(&result.answer);
  if (!failure && !result.note.empty() && std::cmp_less(result.index, request.kernels.size()))
    return FailedKernel{static_cast<std::size_t>(result.index),
                        {Status::Crashed, "time", result.note},
                        /*isReproduced=*/false};
  if (!failure)
    return std::get<Retimed>(std::get<Message>(result.answer));
  if (std::cmp_less(result.index, request.kernels.size()))
    return FailedKernel{static_cast<std::size_t>(result.index), *failure};
  throw EnvironmentError("timing the device's own copy failed: " + failure->reason);
}

} // namespace tiletune::inline tuner_loop
