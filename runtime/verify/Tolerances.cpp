#include "runtime/verify/Tolerances.h"

#include "runtime/device/Elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tiletune::inline runtime_verify {
namespace {

using Kind = Distribution::Kind;

/// The median of the magnitudes that are finite and not zero, from a sample. A mean would let a few
/// huge results excuse errors in all the others.
double typicalMagnitude(ElementType type, const HostMemory &memory) {
  const std::size_t size = sizeOf(type);
  const std::size_t count = memory.bytes().size() / size;
  std::vector<double> magnitudes;
  for (std::size_t i = 0; i < count; i += (count / 65521) | 1U)
    if (const double value = readElement(type, &memory.bytes()[i * size]);
        std::isfinite(value) && value != 0)
      magnitudes.push_back(std::abs(value));
  std::ranges::sort(magnitudes);
  return magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 2];
}

Tolerance derivedTolerance(const Reference &reference, const Arithmetic &arithmetic,
                           const Dataset &dataset, std::size_t i) {
  const Kind kind = dataset.distribution.kind;
  const ElementType type = reference.operands[i].type;
  if (arithmetic.kind == Arithmetic::Kind::Exact || !isFloat(type) ||
      (kind == Kind::Ternary && arithmetic.kind == Arithmetic::Kind::Polynomial))
    return {};
  double scale = typicalMagnitude(type, *dataset.operands[i].after);
  double error = arithmetic.integerError;
  if (kind != Kind::Ternary) {
    // A result that cancels to nearly nothing still carries the rounding of its terms. The sum of
    // positive terms tells how large those are, even if there is only one result.
    const double positive = typicalMagnitude(type, *reference.datasets[2].operands[i].after);
    scale = std::max(scale, positive / std::sqrt(static_cast<double>(arithmetic.reductionLength)));
    error = kind == Kind::Mixed ? arithmetic.typicalError : arithmetic.worstError;
  }
  return {error, (error * scale) + smallestOf(type)};
}

Contents scaledInputs(const Reference &reference, const Dataset &dataset, double factor) {
  Contents inputs;
  for (std::size_t i = 0; i < dataset.operands.size(); ++i) {
    const ElementType type = reference.operands[i].type;
    const Bytes original = dataset.operands[i].before->bytes();
    auto scaled = std::make_shared<HostMemory>(original.size());
    scaled->write(0, original);
    for (std::size_t at = 0; isFloat(type) && at < original.size(); at += sizeOf(type))
      writeElement(type, &scaled->bytes()[at], factor * readElement(type, &original[at]));
    inputs.push_back(std::move(scaled));
  }
  return inputs;
}

/// Widens `tolerance` until it takes twice the step from `want` to `moved`, and for a result that
/// is a whole number throughout, a step of one.
Tolerance widened(Tolerance tolerance, ElementType type, Bytes want, Bytes moved) {
  double factor = 1;
  double largestStep = 0;
  bool whole = true;
  for (std::size_t at = 0; at < want.size(); at += sizeOf(type)) {
    const double right = readElement(type, &want[at]);
    const double step = 2 * std::abs(readElement(type, &moved[at]) - right);
    if (!std::isfinite(step))
      continue;
    whole &= right == std::trunc(right);
    largestStep = std::max(largestStep, step);
    if (isFloat(type))
      factor =
          std::max(factor, step / (tolerance.absolute + (tolerance.relative * std::abs(right))));
  }
  if (!isFloat(type))
    return {0, std::max(1.0, largestStep)};
  return {factor * tolerance.relative, std::max(factor * tolerance.absolute, whole ? 1.0 : 0.0)};
}

/// The epilogue of a reduction, such as exp or floor, may amplify its rounding error. Perturbing
/// the inputs by about that rounding shows by how much.
void allowForErrorAmplification(Reference &reference, Dataset &dataset,
                                const Arithmetic &arithmetic,
                                const std::function<Contents(const Contents &)> &evaluate) {
  const Contents moved =
      evaluate(scaledInputs(reference, dataset, 1 - std::min(0.1, arithmetic.typicalError / 8)));
  for (std::size_t i = 0; i < moved.size(); ++i) {
    Expectation &operand = dataset.operands[i];
    if (operand.tolerance)
      operand.tolerance = widened(*operand.tolerance, reference.operands[i].type,
                                  operand.after->bytes(), moved[i]->bytes());
  }
}

} // namespace

void allowForTensorCores(Arithmetic &arithmetic) {
  arithmetic.typicalError += arithmetic.truncationError;
  arithmetic.worstError += arithmetic.truncationError;
}

void chooseTolerances(Reference &reference, const Prepare &request,
                      const std::function<Contents(const Contents &)> &evaluate,
                      const Notify &notify) {
  const Arithmetic &arithmetic = request.signature.arithmetic;
  bool mayAmplify = arithmetic.kind == Arithmetic::Kind::General;
  for (std::size_t i = 0; i < reference.operands.size(); ++i) {
    if (!reference.isWritten(i))
      continue;
    const bool isInteger = !isFloat(reference.operands[i].type);
    mayAmplify |= isInteger;
    for (Dataset &dataset : reference.datasets)
      dataset.operands[i].tolerance = request.tolerance && !isInteger
                                          ? *request.tolerance
                                          : derivedTolerance(reference, arithmetic, dataset, i);
  }
  if (request.tolerance)
    return;
  // The other datasets can be lenient only while the ternary one is strict.
  const bool hasTernary = reference.datasets.back().distribution.kind == Kind::Ternary;
  if (hasTernary && mayAmplify && arithmetic.reductionLength > 1)
    for (Dataset &dataset : std::span(reference.datasets).first(3))
      allowForErrorAmplification(reference, dataset, arithmetic, evaluate);
  if (const double error = 2 * (hasTernary ? arithmetic.integerError : arithmetic.typicalError);
      error > 0.15)
    notify(Warning{fmt::format(
        "rounding may move this payload's results by {:.0f}%, so a wrong kernel can pass; "
        "accumulate in a wider type, or give a \"tolerance\"",
        100 * error)});
}

} // namespace tiletune::inline runtime_verify
