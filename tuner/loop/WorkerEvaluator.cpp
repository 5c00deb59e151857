#include "tuner/loop/WorkerEvaluator.h"

#include "core/Digest.h"
#include "core/Error.h"

namespace tiletune::inline tuner_loop {

Work WorkerEvaluator::prepare() {
  const double flops = compiler.findReference(valid, first, pool.device().host).flops;
  const Prepared prepared =
      pool.prepare(std::bind_front(&CandidateCompiler::buildReference, &compiler));
  const double bytes = problem.bytes.value_or(prepared.bytes);
  // The finals time a copy of that many bytes.
  return {bytes, problem.flops.value_or(flops), prepared.floor,
          digest({compiler.referenceDigest(), std::to_string(bytes)})};
}

Evaluation WorkerEvaluator::measure(const Kernel &kernel, std::optional<Micros> best) {
  RunnerLink::Result result;
  try {
    result = pool.run(Measure{kernel, best});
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
