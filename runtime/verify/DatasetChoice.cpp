#include "runtime/verify/DatasetChoice.h"

#include "core/VerificationCost.h"
#include "runtime/verify/Values.h"

namespace tiletune::inline runtime_verify {
namespace {

using Kind = Distribution::Kind;

bool isExact(const Signature &signature, const Dataset &dataset, bool inputsOnly) {
  const auto isSmallInteger = [&](double value) {
    return value == std::trunc(value) && std::abs(value) <= signature.arithmetic.exactIntegers / 2;
  };
  for (std::size_t i = 0; i < signature.operands.size(); ++i) {
    const ElementType type = signature.operands[i].type;
    const Expectation &operand = dataset.operands[i];
    if (isFloat(type) &&
        (!allValues(type, *operand.before, isSmallInteger) ||
         (operand.isWritten() && !inputsOnly && !allValues(type, *operand.after, isSmallInteger))))
      return false;
  }
  return true;
}

/// The denser the data, the surer a dropped term shows; but every partial sum must stay exact.
std::optional<Dataset> makeExactDataset(DatasetMaker &maker) {
  const Arithmetic &arithmetic = maker.signature().arithmetic;
  const auto length = static_cast<double>(arithmetic.reductionLength);
  const double cancelling = std::pow(arithmetic.exactIntegers / 8, 2) / length;
  const double growing = std::min(0.5, arithmetic.exactIntegers / 4 / length);
  for (const double density : {cancelling, growing, growing / 8})
    if (auto dataset = maker.make(
            {Kind::Ternary, arithmetic.reducesByProduct ? 1 : std::min(1.0, density)},
            [&](const Dataset &made) { return isExact(maker.signature(), made, false); }))
      return dataset;
  return std::nullopt;
}

/// Data so sparse that the results are nearly all zeros and NaNs shows nothing.
bool isTelling(const Signature &signature, const Dataset &dataset) {
  double all = 0;
  double telling = 0;
  for (std::size_t i = 0; i < signature.operands.size(); ++i) {
    if (!dataset.operands[i].isWritten())
      continue;
    for (const double value : sampleOf(signature.operands[i].type, *dataset.operands[i].after)) {
      all += 1;
      telling += std::isfinite(value) && value != 0 ? 1 : 0;
    }
  }
  return telling > all / 1000;
}

/// Only the epilogue rounds on this data, so the tolerance does not grow with the reduction.
std::optional<Dataset> makeLeadingSumsDataset(DatasetMaker &maker) {
  const Signature &signature = maker.signature();
  const Arithmetic &arithmetic = signature.arithmetic;
  const double terms = arithmetic.leadingTermsCancel ? std::pow(arithmetic.exactIntegers / 8, 2)
                                                     : arithmetic.exactIntegers / 8;
  return maker.make({Kind::Ternary, std::min(1.0, terms / arithmetic.leadingTerms)},
                    [&](const Dataset &made) {
                      return isExact(signature, made, true) && isTelling(signature, made);
                    });
}

class UnusualData {
public:
  UnusualData(DatasetMaker &maker, const PayloadFacts &facts)
      : maker(maker), facts(facts), arithmetic(maker.signature().arithmetic),
        isCheap(isCheapToVerify(maker.signature())) {
    for (const DataRules &rules : maker.rules()) {
      if (rules.facts.isRead && !rules.facts.needsPlainData)
        hasThresholds |= !rules.facts.thresholds.empty();
      if (!rules.isFree() || rules.operand.type == ElementType::I1)
        continue;
      (isFloat(rules.operand.type) ? floats : integers).push_back(rules.index);
      if (isFloat(rules.operand.type))
        largestFloat = std::min(largestFloat, largestOf(rules.operand.type));
    }
    for (const Site &site : facts.sites) {
      if (site.kind != Site::Kind::Drop)
        continue;
      longest = std::max(longest, static_cast<double>(site.total));
      selects |= site.combiner != Site::Combiner::Sum;
    }
  }

  std::vector<std::string> add() {
    const bool computes = arithmetic.kind != Arithmetic::Kind::Movement;
    if (facts.allowsTies &&
        (isCheap || (computes && arithmetic.kind != Arithmetic::Kind::Polynomial)))
      addIfTelling({Kind::Ties});
    // Nothing hides a wrong start of a sum, or a missing epsilon, on zeros.
    if (isCheap && computes)
      maker.add({Kind::Zeros}, anyDataset, anyDataset);
    if (hasThresholds)
      addIfTelling({Kind::Thresholds});
    if (!floats.empty() && facts.allowsNonFinite && facts.allowsTies)
      addNonFinite();
    if (!integers.empty() && facts.allowsLargeIntegers && computes)
      addIfTelling({Kind::LargeIntegers});
    if (!floats.empty() && computes)
      addScaledFloats();
    if (selects)
      addAgainstPadding();
    if (!facts.allowsTies)
      gaps.emplace_back("ties and NaN were not tested, because the order of a reduction's loops "
                        "decides which element wins");
    if (facts.addsMask)
      gaps.emplace_back("NaN and infinities were not tested, because a kernel may skip the "
                        "elements that the payload masks by adding minus infinity");
    return gaps;
  }

private:
  /// On exact data a result of zero is as telling as any.
  bool addIfTelling(const Distribution &distribution) {
    return maker.add(
        distribution, [&](const Dataset &made) { return maker.isMostlyFinite(made); },
        [&](const Dataset &made) { return !facts.rounds || maker.showsAnything(made); });
  }

  /// Most results should stay finite, and the others each get one kind of value.
  bool addNonFinite(const std::vector<double> &values, bool needsFinite) {
    const auto isPromising = [&](const Dataset &made) {
      return !needsFinite || maker.isMostlyFinite(made);
    };
    Distribution distribution{
        .kind = Kind::Mixed, .nonFinite = values, .nonFiniteShare = 0.125 / longest};
    if (maker.add(distribution, isPromising, anyDataset))
      return true;
    for (std::size_t i = 0; floats.size() > 1 && i < std::min<std::size_t>(floats.size(), 3); ++i) {
      distribution.only = floats[i];
      if (maker.add(distribution, isPromising, anyDataset))
        return true;
    }
    // A long sum in a narrow type is stable only while it is exact.
    distribution.kind = distribution.others = Kind::Ternary;
    distribution.density = std::min(1.0, arithmetic.exactIntegers / 16 / longest);
    return distribution.density < 1 && maker.add(distribution, isPromising, anyDataset);
  }

  /// One accumulator of a maximum shows that it loses a NaN only if no other has one, so there must
  /// be many results with a single NaN.
  void addLoneNans(double results) {
    const double room = 0x1p23 / bytesOf(maker.signature());
    std::vector<double> perResult = {0.5, 2, 4};
    perResult.insert(perResult.end(),
                     static_cast<std::size_t>(std::max(1.0, std::min({32 / results, 16.0, room}))),
                     1);
    for (const double count : perResult)
      maker.add({.kind = Kind::Mixed, .nonFinite = {NAN}, .nonFiniteShare = count / longest},
                anyDataset, anyDataset);
  }

  void addNonFinite() {
    // A few NaNs would miss most of the code for edges.
    if (isCheap && arithmetic.kind != Arithmetic::Kind::Movement)
      maker.add({.kind = Kind::Mixed, .only = floats[0], .nonFinite = {NAN}, .nonFiniteShare = 1},
                anyDataset, anyDataset);
    const auto inputs = static_cast<double>(maker.rules()[floats[0]].operand.elements());
    if (isCheap && selects)
      addLoneNans(inputs / longest);
    if (inputs >= 8 * longest && addNonFinite({NAN, INFINITY, -INFINITY}, true))
      return;
    const std::size_t undefined = maker.timesUndefined();
    if (!addNonFinite({NAN}, false) && maker.timesUndefined() == undefined &&
        !maker.wasShortOfMemory())
      gaps.emplace_back("NaN was not tested, because right kernels could disagree on it");
    if (isCheap || inputs < 4 * longest || !addNonFinite({INFINITY, -INFINITY}, false)) {
      addNonFinite({INFINITY}, false);
      addNonFinite({-INFINITY}, false);
    }
  }

  void addScaledFloats() {
    if (arithmetic.kind == Arithmetic::Kind::General) {
      addIfTelling({.kind = Kind::Mixed, .scale = 8});
      if (isCheap || longest > 1)
        addIfTelling({.kind = Kind::Mixed, .scale = 0x1p-8});
    }
    // The largest values whose products and sums stay finite.
    const double bits = std::ceil(std::log2(largestFloat));
    const double room = bits - 4 - std::log2(longest);
    double tried = INFINITY;
    for (const double exponent :
         {isCheap ? bits - 2 : 0, isCheap ? room : 0, room / 2, room / 4, 6.0, 4.0}) {
      if (exponent < 2 || std::floor(exponent) >= tried)
        continue;
      tried = std::floor(exponent);
      if (addIfTelling({.kind = Kind::Mixed, .scale = std::exp2(tried)}))
        return;
    }
  }

  /// Under a maximum or a minimum, no finite padding is neutral on data of one sign that is large
  /// enough, and no product's is if its factors have opposite signs.
  void addAgainstPadding() {
    const double integerScale = facts.allowsLargeIntegers ? 0x1p56 : 1;
    for (const Kind kind : {Kind::Negative, Kind::Positive})
      for (const double scale : {largestFloat / 16, std::sqrt(largestFloat) / 16, 16.0})
        if ((floats.empty() && integers.empty()) ||
            addIfTelling({.kind = kind,
                          .scale = floats.empty() ? 1 : std::exp2(std::round(std::log2(scale))),
                          .integerScale = floats.empty() ? integerScale : 1}))
          break;
    if (!floats.empty() && facts.allowsNonFinite && (isCheap || !facts.rounds))
      for (const double end : {-INFINITY, INFINITY})
        maker.add({.kind = Kind::Mixed, .nonFinite = {end}, .nonFiniteShare = 1}, anyDataset,
                  anyDataset);
    const std::vector<std::size_t> &inputs = floats.empty() ? integers : floats;
    for (std::size_t i = 0; inputs.size() > 1 && i < 2 && isCheap; ++i)
      addIfTelling({.kind = Kind::Negative, .only = inputs[i], .others = Kind::Positive});
  }

  DatasetMaker &maker;
  const PayloadFacts &facts;
  const Arithmetic &arithmetic;
  bool isCheap;
  std::vector<std::size_t> floats; ///< The inputs that may take any value.
  std::vector<std::size_t> integers;
  double largestFloat = INFINITY; ///< Of the narrowest type among `floats`.
  double longest = 1;             ///< Of the reductions.
  bool selects = false;           ///< Whether a reduction is not a sum.
  bool hasThresholds = false;
  std::vector<std::string> gaps;
};

} // namespace

void addScreeningDatasets(DatasetMaker &maker) {
  const auto keep = [&](std::optional<Dataset> dataset) {
    if (dataset)
      maker.kept.push_back(std::move(*dataset));
  };
  const Arithmetic &arithmetic = maker.signature().arithmetic;
  if (arithmetic.kind == Arithmetic::Kind::Movement) {
    keep(maker.make({Kind::Bits}));
    return;
  }
  for (const Kind kind : {Kind::Mixed, Kind::Negative, Kind::Positive})
    keep(maker.make({kind}));
  if (arithmetic.kind == Arithmetic::Kind::Polynomial)
    keep(makeExactDataset(maker));
  else if (arithmetic.leadingTerms > 1 && !arithmetic.reducesByProduct)
    keep(makeLeadingSumsDataset(maker));
}

std::vector<std::string> addUnusualDatasets(DatasetMaker &maker, const PayloadFacts &facts) {
  return UnusualData(maker, facts).add();
}

} // namespace tiletune::inline runtime_verify
