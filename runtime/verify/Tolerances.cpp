#include "runtime/verify/Tolerances.h"

#include "core/VerificationCost.h"
#include "runtime/verify/Values.h"

#include <fmt/core.h>

#include <cmath>

namespace tiletune::inline runtime_verify {
namespace {

using Kind = Distribution::Kind;

/// What rounded weights add to an average. The rows that have the fewest terms, such as the first
/// of a causal attention, have the largest results and the largest errors.
double roundingOfWeights(const Arithmetic &arithmetic, ElementType type,
                         const HostMemory &results) {
  if (arithmetic.weightError == 0 || !isFloat(type))
    return 0;
  double largest = 0;
  allValues(type, results, [&](double value) {
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    return true;
  });
  const double ofOneTerm = typicalMagnitude(type, results) * 2 *
                           std::sqrt(static_cast<double>(arithmetic.reductionLength));
  return arithmetic.weightError * std::min(largest, ofOneTerm);
}

/// Scores grow with the square of the data's scale, and their rounding is a relative error of the
/// weights. It shows only in the few rows whose largest scores nearly tie, which noise may miss.
double roundingOfScores(const Arithmetic &arithmetic, ElementType type, double scale) {
  if (!arithmetic.weighsByScores || scale <= 1)
    return 0;
  return epsilonOf(type == ElementType::F64 ? type : ElementType::F32) * scale * scale *
         std::sqrt(static_cast<double>(arithmetic.reductionLength));
}

/// `positive` is the dataset of positive values, or null.
Tolerance derivedTolerance(const Signature &signature, const Dataset &dataset,
                           const Dataset *positive, std::size_t i) {
  const Arithmetic &arithmetic = signature.arithmetic;
  const Kind kind = dataset.distribution.kind;
  const ElementType type = signature.operands[i].type;
  if (arithmetic.kind == Arithmetic::Kind::Exact || !isFloat(type) ||
      (kind == Kind::Ternary && arithmetic.kind == Arithmetic::Kind::Polynomial))
    return {};
  double scale = typicalMagnitude(type, *dataset.operands[i].after);
  double error = arithmetic.integerError;
  if (kind != Kind::Ternary) {
    const auto length = static_cast<double>(arithmetic.reductionLength);
    const double positiveScale =
        positive ? typicalMagnitude(type, *positive->operands[i].after) : 0;
    // Squares or exponentials have one sign whatever the data has, and then the result is no
    // smaller than on positive data. The errors of a long sum of them do not cancel.
    const bool cancels = kind == Kind::Mixed && (length <= 1024 || scale < positiveScale / 8);
    error = cancels ? arithmetic.typicalError : arithmetic.worstError;
    // A result that cancels to nearly nothing still carries the rounding of its terms. The sum of
    // positive terms tells how large those are, even if there is only one result.
    scale = std::max(scale, positiveScale / std::sqrt(length));
  }
  return {error, (error * scale) + smallestOf(type) +
                     roundingOfWeights(arithmetic, type, *dataset.operands[i].after)};
}

Contents scaledInputs(const Signature &signature, const Dataset &dataset, double factor) {
  Contents inputs;
  for (std::size_t i = 0; i < dataset.operands.size(); ++i) {
    const ElementType type = signature.operands[i].type;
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
void allowForErrorAmplification(Dataset &dataset, const Signature &signature,
                                ReferenceProgram &program) {
  const Contents inputs =
      scaledInputs(signature, dataset, 1 - std::min(0.1, signature.arithmetic.typicalError / 8));
  if (program.findUndefined(inputs))
    return;
  const Contents moved = program.run(inputs);
  for (std::size_t i = 0; i < moved.size(); ++i) {
    Expectation &operand = dataset.operands[i];
    if (operand.tolerance)
      operand.tolerance = widened(*operand.tolerance, signature.operands[i].type,
                                  operand.after->bytes(), moved[i]->bytes());
  }
}

/// The farthest that noise has moved the elements of one output.
class Deviation {
public:
  Deviation(ElementType type, const HostMemory &right)
      : type(type), right(&right), typical(typicalMagnitude(type, right)) {}

  /// Returns false if an element has changed to or from a NaN or an infinity.
  bool add(const HostMemory &noisy) {
    bool isStable = true;
    allPairs(type, *right, noisy, [&](double want, double got) {
      if (const double step = std::abs(got - want); !std::isfinite(step)) {
        isStable &= got == want || (std::isnan(got) && std::isnan(want));
      } else if (step > 0) {
        largest = std::max(largest, step);
        largestShare = std::max(largestShare, step / (std::abs(want) + typical));
      }
      return true;
    });
    return isStable;
  }

  /// As for a derived tolerance, unless a jump or a cancellation makes a plain bound the tighter.
  Tolerance tolerance(double leastError) const {
    if (!isFloat(type))
      return {0, 2 * largest};
    // Subnormal results may be flushed to zero.
    const double floor =
        smallestOf(type) / (type == ElementType::F16 || sizeOf(type) == 1 ? 1 : epsilonOf(type));
    const double error = std::max(2 * largestShare, leastError);
    if (error > 0.25 && leastError <= 0.25)
      return {leastError, (2 * largest) + floor};
    return {error, (error * typical) + floor};
  }

private:
  ElementType type;
  const HostMemory *right;
  double typical;
  double largest = 0;
  double largestShare = 0;
};

/// The values of Control::Noise to try. Few results need more samples of it.
std::vector<std::int64_t> noisesFor(const Dataset &dataset, const Signature &signature,
                                    const PayloadFacts &facts) {
  if (!facts.rounds)
    return {};
  std::size_t fewest = SIZE_MAX;
  for (std::size_t i = 0; i < dataset.operands.size(); ++i)
    if (dataset.operands[i].isWritten())
      fewest = std::min(fewest, signature.operands[i].elements());
  if (isCheapToVerify(signature))
    return fewest < 64 ? std::vector<std::int64_t>{1, 2, -2, 3, 4, 5, 6}
                       : std::vector<std::int64_t>{1, 2, -2};
  return signature.arithmetic.reductionLength > 1 ? std::vector<std::int64_t>{1, 2}
                                                  : std::vector<std::int64_t>{2};
}

/// The user's tolerance is meant for results of the usual size.
Tolerance withGiven(Tolerance measured, Tolerance given, ElementType type,
                    const HostMemory &results, const HostMemory *usualResults) {
  const double usual = usualResults ? typicalMagnitude(type, *usualResults) : 0;
  const double growth = usual > 0 ? std::max(1.0, typicalMagnitude(type, results) / usual) : 1;
  return {std::max(measured.relative, given.relative),
          std::max(measured.absolute, growth * given.absolute)};
}

} // namespace

void allowForTensorCores(Arithmetic &arithmetic) {
  arithmetic.typicalError += arithmetic.truncationError;
  arithmetic.worstError += arithmetic.truncationError;
}

std::optional<std::string> deriveTolerances(std::vector<Dataset> &datasets, const Prepare &request,
                                            ReferenceProgram &program) {
  const Signature &signature = request.signature;
  const Arithmetic &arithmetic = signature.arithmetic;
  const Dataset *positive = nullptr;
  for (const Dataset &dataset : datasets)
    positive = dataset.distribution.kind == Kind::Positive ? &dataset : positive;
  bool mayAmplify = arithmetic.kind == Arithmetic::Kind::General;
  for (std::size_t i = 0; i < signature.operands.size(); ++i) {
    if (std::ranges::none_of(datasets,
                             [&](const Dataset &data) { return data.operands[i].isWritten(); }))
      continue;
    const bool isInteger = !isFloat(signature.operands[i].type);
    mayAmplify |= isInteger;
    for (Dataset &dataset : datasets)
      dataset.operands[i].tolerance = request.tolerance && !isInteger
                                          ? *request.tolerance
                                          : derivedTolerance(signature, dataset, positive, i);
  }
  if (request.tolerance || datasets.empty())
    return std::nullopt;
  // The other datasets can be lenient only while the ternary one is strict.
  const bool hasTernary = datasets.back().distribution.kind == Kind::Ternary;
  if (hasTernary && mayAmplify && arithmetic.reductionLength > 1)
    for (Dataset &dataset : std::span(datasets).first(datasets.size() - 1))
      allowForErrorAmplification(dataset, signature, program);
  const double error = 2 * (hasTernary ? arithmetic.integerError : arithmetic.typicalError);
  if (error <= 0.15)
    return std::nullopt;
  return fmt::format("rounding may move this payload's results by {:.0f}%, so a wrong kernel can "
                     "pass; accumulate in a wider type, or give a \"tolerance\"",
                     100 * error);
}

bool measureTolerances(Dataset &dataset, const Dataset *usual, const Prepare &request,
                       ReferenceProgram &program) {
  const Signature &signature = request.signature;
  const Arithmetic &arithmetic = signature.arithmetic;
  std::map<std::size_t, Deviation> deviations;
  for (std::size_t i = 0; i < dataset.operands.size(); ++i)
    if (dataset.operands[i].isWritten())
      deviations.try_emplace(i, signature.operands[i].type, *dataset.operands[i].after);
  bool isStable = true;
  for (const std::int64_t noise : noisesFor(dataset, signature, program.facts())) {
    if (!isStable && dataset.distribution.kind != Kind::Given)
      return false;
    const Contents noisy = program.runWithNoise(dataset.inputs(), noise);
    for (auto &[i, deviation] : deviations)
      isStable &= deviation.add(*noisy[i]);
  }
  for (const auto &[i, deviation] : deviations) {
    const ElementType type = signature.operands[i].type;
    const bool rounds = isFloat(type) && arithmetic.kind > Arithmetic::Kind::Exact;
    // Where noise is not at hand, the bound for data of one sign stands in.
    const double leastError = program.facts().isPredictable
                                  ? std::max(4 * epsilonOf(type), arithmetic.truncationError)
                                  : arithmetic.worstError;
    const double ofScores = roundingOfScores(arithmetic, type, dataset.distribution.scale);
    Tolerance tolerance = rounds || !isFloat(type)
                              ? deviation.tolerance(std::max(leastError, ofScores))
                              : Tolerance();
    tolerance.absolute += roundingOfWeights(arithmetic, type, *dataset.operands[i].after);
    if (request.tolerance && isFloat(type))
      tolerance = withGiven(tolerance, *request.tolerance, type, *dataset.operands[i].after,
                            usual ? usual->operands[i].after.get() : nullptr);
    dataset.operands[i].tolerance = tolerance;
  }
  return isStable;
}

} // namespace tiletune::inline runtime_verify
