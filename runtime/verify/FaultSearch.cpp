#include "runtime/verify/FaultSearch.h"

#include "core/Error.h"
#include "core/VerificationCost.h"
#include "runtime/verify/Comparison.h"
#include "runtime/verify/Planting.h"
#include "runtime/verify/Values.h"

#include <fmt/format.h>

#include <list>
#include <utility>

namespace tiletune::inline runtime_verify {
namespace {

using Kind = Distribution::Kind;

struct TypicalFault {
  enum class Cause : std::uint8_t { ZeroOutput, IgnoredInput, AtSite };
  Cause cause = Cause::AtSite;
  std::size_t index = 0;      ///< Of the operand or the site.
  std::int64_t position = 0;  ///< Of a dropped element.
  Kind filling = Kind::Zeros; ///< What an ignored input is taken for.
};
using Cause = TypicalFault::Cause;

/// A background in the operand that gets the deciding elements and one in the others.
struct PlantingRecipe {
  Kind background;
  Kind others;
  double value;
};

std::vector<PlantingRecipe> recipesFor(Site::Combiner combiner, double big, bool allowsNan) {
  std::vector<PlantingRecipe> recipes = {
      {Kind::Mixed, Kind::Positive, 4},   {Kind::Mixed, Kind::Positive, -4},
      {Kind::Zeros, Kind::Ones, 1},       {Kind::Ones, Kind::Ones, 0},
      {Kind::Mixed, Kind::Positive, big}, {Kind::Mixed, Kind::Positive, -big},
      {Kind::Zeros, Kind::Zeros, 1},      {Kind::Zeros, Kind::Ones, big},
      {Kind::Zeros, Kind::Ones, -big},    {Kind::Zeros, Kind::Ones, 16}};
  if (allowsNan)
    recipes.push_back({Kind::Mixed, Kind::Mixed, NAN});
  using enum Site::Combiner;
  const std::map<Site::Combiner, int> likeliest = {{Minimum, 1}, {Sum, 2}, {Any, 2}, {All, 3}};
  if (const auto found = likeliest.find(combiner); found != likeliest.end())
    std::swap(recipes[0], recipes[found->second]);
  return recipes;
}

class FaultSearch {
public:
  FaultSearch(DatasetMaker &maker, ReferenceProgram &program)
      : maker(maker), program(program), facts(program.facts()),
        operands(maker.signature().operands), isCheap(isCheapToVerify(maker.signature())) {
    // Counted in runs, not in time, so that the datasets are the same on every machine.
    const double work = maker.signature().flops + (16 * bytesOf(maker.signature()));
    spareRuns = static_cast<std::size_t>(std::clamp(0x1p33 / work, 32.0, 1500.0));
    lastRun = program.runs() + static_cast<std::size_t>(std::max(24.0, 0x1p35 / work));
    // Small integers are the strictest.
    for (std::size_t i = 0; i < maker.kept.size(); ++i)
      order.insert(maker.kept[i].distribution.kind == Kind::Ternary ? order.begin() : order.end(),
                   i);
  }

  std::vector<std::string> run() {
    for (std::size_t site = 0; site < facts.sites.size(); ++site)
      if (facts.sites[site].kind == Site::Kind::Drop && hasTimeForAnother())
        exposeDrops(site);
    for (const TypicalFault &fault : otherFaults())
      if ((fault.cause == Cause::ZeroOutput || hasTimeForAnother()) &&
          !isExposed(fault, order.size()))
        hidden.push_back(fault);
    for (const Distribution &distribution : otherDistributions(maker, facts))
      if (!hidden.empty() && tryToExpose(distribution, hidden))
        std::erase_if(hidden,
                      [&](const TypicalFault &fault) { return exposes(maker.kept.back(), fault); });
    refuseIfNothingShows();
    std::vector<std::string> gaps;
    for (const TypicalFault &fault : hidden)
      if (const std::string gap = describe(fault); std::ranges::count(gaps, gap) == 0)
        gaps.push_back(gap);
    if (untried > 0)
      gaps.push_back(fmt::format("the test data was not shown to expose {} of the typical faults, "
                                 "because the reference is too slow to try them all",
                                 untried));
    return gaps;
  }

private:
  /// A whole model has hundreds of faults, and each takes a run of the reference or more.
  bool hasTimeForAnother() {
    if (isCheap || program.runs() < lastRun)
      return true;
    spareRuns = 0;
    ++untried;
    return false;
  }

  std::vector<TypicalFault> otherFaults() const {
    std::vector<TypicalFault> faults;
    for (const DataRules &rules : maker.rules()) {
      if (maker.isOutput(rules.index))
        faults.push_back({Cause::ZeroOutput, rules.index});
      const bool isFixed = rules.spec.low && rules.spec.low == rules.spec.high;
      if (!rules.facts.isRead || rules.facts.needsPlainData || rules.facts.isIndex || isFixed ||
          rules.operand.kind == Operand::Kind::Result)
        continue;
      faults.push_back({Cause::IgnoredInput, rules.index});
      // As a mask that is all true.
      if (!isFloat(rules.operand.type) &&
          maker.signature().arithmetic.kind != Arithmetic::Kind::Movement)
        faults.push_back(
            {.cause = Cause::IgnoredInput, .index = rules.index, .filling = Kind::Ones});
    }
    for (std::size_t site = 0; site < facts.sites.size(); ++site)
      if (facts.sites[site].kind != Site::Kind::Drop &&
          facts.sites[site].kind != Site::Kind::Undefined)
        faults.push_back({Cause::AtSite, site});
    return faults;
  }

  bool exposes(const Dataset &dataset, const TypicalFault &fault) {
    if (fault.cause == Cause::ZeroOutput)
      return dataset.operands[fault.index].isWritten() &&
             differsFromZeros(operands[fault.index].type, dataset.operands[fault.index]);
    Contents inputs = dataset.inputs();
    if (fault.cause == Cause::IgnoredInput)
      inputs[fault.index] =
          maker.generate(fault.index, {.kind = fault.filling, .confinement = Confinement::None});
    const Contents outputs = fault.cause == Cause::AtSite
                                 ? program.runWithFault(inputs, fault.index, fault.position)
                                 : program.runGuarded(inputs);
    for (std::size_t i = 0; i < operands.size(); ++i)
      if (const Expectation &right = dataset.operands[i];
          maker.isOutput(i) &&
          !matches(operands[i].type, outputs[i]->bytes(), right.after->bytes(), right.tolerance))
        return true;
    return false;
  }

  /// Tries at most `most` of the kept datasets, starting with the last that helped.
  bool isExposed(const TypicalFault &fault, std::size_t most) {
    for (auto dataset = order.begin(); dataset != order.end() && most-- > 0; ++dataset) {
      if (exposes(maker.kept[*dataset], fault)) {
        order.splice(order.begin(), order, dataset);
        return true;
      }
    }
    return false;
  }

  /// Keeps a dataset of `distribution` if it exposes one of `faults`.
  bool tryToExpose(const Distribution &distribution, const std::vector<TypicalFault> &faults) {
    const bool mayRefuse = std::ranges::count(faults, Cause::ZeroOutput, &TypicalFault::cause) > 0;
    if (spareRuns == 0 && !mayRefuse)
      return false;
    const std::size_t before = program.runs();
    const auto exposesAny = [&](const Dataset &dataset) {
      return std::ranges::any_of(
          faults, [&](const TypicalFault &fault) { return exposes(dataset, fault); });
    };
    const bool isKept = maker.add(distribution, exposesAny, exposesAny);
    if (isKept)
      order.push_front(maker.kept.size() - 1);
    spareRuns -= std::min(spareRuns, program.runs() - before);
    return isKept;
  }

  std::vector<Distribution> plantingsFor(const Site &reduction) const {
    std::vector<std::optional<std::size_t>> targets;
    std::size_t layouts = 0;
    double big = 256;
    for (const DataRules &rules : maker.rules()) {
      const std::size_t count = countLayouts(reduction.total, rules.operand.shape);
      if (!rules.facts.isRead || rules.facts.isIndex || count == 0 || targets.size() == 2)
        continue;
      targets.emplace_back(rules.index);
      layouts = std::max(layouts, std::min<std::size_t>(count, 3));
      for (const double threshold : rules.facts.thresholds)
        big = std::max(big, 2 * std::abs(threshold));
    }
    if (targets.size() > 1)
      targets.emplace_back();
    std::vector<Distribution> distributions;
    for (const auto &[background, others, value] :
         recipesFor(reduction.combiner, big, facts.allowsNonFinite && facts.allowsTies))
      for (std::size_t layout = 0; layout < layouts; ++layout)
        for (const std::optional<std::size_t> &target : targets)
          distributions.push_back({.kind = background,
                                   .only = target,
                                   .others = others,
                                   .planting = Planting{reduction, {}, value, 1, layout}});
    return distributions;
  }

  /// Gives the front of `plantings` the one that has helped.
  bool plantAt(std::span<const std::int64_t> positions, std::size_t site,
               std::vector<Distribution> &plantings) {
    for (auto distribution = plantings.begin(); distribution != plantings.end(); ++distribution) {
      Planting planting = distribution->planting.value_or(Planting());
      planting.positions.assign(positions.begin(), positions.end());
      // Every term of an exact sum shows, not only the largest.
      if (planting.reduction.combiner == Site::Combiner::Sum && distribution->kind == Kind::Zeros &&
          planting.value == 1)
        planting.perResult = positions.size();
      distribution->planting = planting;
      if (tryToExpose(*distribution, {{Cause::AtSite, site, positions[0]}})) {
        std::rotate(plantings.begin(), distribution, distribution + 1);
        return true;
      }
    }
    return false;
  }

  void exposeDrops(std::size_t site) {
    const Site &reduction = facts.sites[site];
    std::vector<std::int64_t> positions =
        reduction.extent > 0 ? edgesOf(reduction.extent) : std::vector<std::int64_t>{-1, 0};
    std::vector<Distribution> plantings = plantingsFor(reduction);
    const std::size_t costly = reduction.combiner == Site::Combiner::Sum ? 2 : 4;
    for (std::size_t i = 0; i < std::min(positions.size(), isCheap ? positions.size() : costly);
         ++i) {
      const TypicalFault fault{Cause::AtSite, site, positions[i]};
      if (isExposed(fault, isCheap ? 6 : 2) ||
          plantAt(std::span(positions).subspan(i), site, plantings))
        continue;
      if (!isExposed(fault, order.size())) {
        hidden.push_back(fault);
        return;
      }
    }
  }

  /// The largest magnitude that an output takes in any dataset.
  std::optional<double> largestFiniteOf(std::size_t output) const {
    std::optional<double> largest;
    for (const Dataset &dataset : maker.kept)
      allValues(operands[output].type, *dataset.operands[output].after, [&](double value) {
        if (std::isfinite(value))
          largest = std::max(largest.value_or(0), std::abs(value));
        return true;
      });
    return largest;
  }

  /// A payload that gives zeros whatever its inputs hold is verified by them.
  void refuseIfNothingShows() {
    const bool readsNothing = std::ranges::none_of(facts.operands, &OperandFacts::isRead);
    std::size_t outputs = 0;
    for (std::size_t i = 0; i < operands.size(); ++i)
      outputs += maker.isOutput(i) ? 1 : 0;
    const auto blank = std::ranges::count(hidden, Cause::ZeroOutput, &TypicalFault::cause);
    for (const TypicalFault &fault : hidden) {
      if (fault.cause != Cause::ZeroOutput)
        continue;
      const std::optional<double> largest = largestFiniteOf(fault.index);
      const std::string name = describeOperand(operands, fault.index);
      const bool isWritten = std::ranges::any_of(
          maker.kept, [&](const Dataset &data) { return data.operands[fault.index].isWritten(); });
      if (largest.value_or(0) > 0 && isWritten)
        throw InputError(fmt::format(
            R"(a kernel that writes only zeros to {} would pass, since its values, of up to {:.3g}, are all within the tolerance; give a smaller "tolerance", such as {{"relative": 0.01, "absolute": 0}})",
            name, largest.value_or(0)));
      const char *contents = largest ? "zero or NaN" : "NaN or infinite";
      if (!readsNothing && (!largest || std::cmp_equal(blank, outputs)))
        throw InputError(fmt::format(
            R"({} is {} on all the test data, so a wrong kernel would pass; under "arguments", give the inputs a "range" or a "file" on which it is not)",
            name, isWritten ? contents : "unchanged"));
    }
    if (readsNothing)
      std::erase_if(hidden,
                    [](const TypicalFault &fault) { return fault.cause == Cause::ZeroOutput; });
  }

  std::string describe(const TypicalFault &fault) const {
    if (fault.cause == Cause::ZeroOutput)
      return describeOperand(operands, fault.index) + " is zero or unchanged on all the test data";
    if (fault.cause == Cause::IgnoredInput)
      return "no test data exposes a kernel that ignores " + describeOperand(operands, fault.index);
    const Site &site = facts.sites[fault.index];
    switch (site.kind) {
    case Site::Kind::Drop:
      return "no test data exposes a dropped element in the reduction by " + site.place;
    case Site::Kind::Pad:
      return "no test data exposes wrong padding in the reduction by " + site.place;
    case Site::Kind::Unclamp:
      return "no test data exposes a kernel that leaves out the clamp " + site.place;
    default:
      return fmt::format("no test data exposes a kernel that takes the comparison {} as always {}",
                         site.place, site.kind == Site::Kind::AlwaysTrue);
    }
  }

  DatasetMaker &maker;
  ReferenceProgram &program;
  const PayloadFacts &facts;
  const std::vector<Operand> &operands;
  bool isCheap;
  std::size_t spareRuns = 0; ///< For trying other data.
  std::size_t lastRun = 0;   ///< After this many runs of the reference, no further fault is tried.
  std::size_t untried = 0;
  std::list<std::size_t> order; ///< Of the kept datasets.
  std::vector<TypicalFault> hidden;
};

} // namespace

std::vector<Distribution> otherDistributions(const DatasetMaker &maker, const PayloadFacts &facts) {
  std::vector<Distribution> distributions = {{Kind::Ones}, {Kind::Zeros}};
  std::vector<std::size_t> inputs;
  bool canScale = false;
  for (const DataRules &rules : maker.rules()) {
    canScale |= rules.isFree() && rules.operand.type != ElementType::I1;
    if (rules.facts.isRead && !rules.facts.isIndex && inputs.size() < 3)
      inputs.push_back(rules.index);
  }
  for (const double scale : {1.0, 16.0, 256.0, 0x1p-6, 0x1p14, 0x1p-14, 0x1p32, 0x1p-48}) {
    if (scale != 1 && !canScale)
      break;
    const double integerScale = facts.allowsLargeIntegers ? std::max(1.0, scale) : 1;
    const auto add = [&](Kind kind, std::optional<std::size_t> only) {
      distributions.push_back({kind, 1, scale, integerScale, only, Kind::Positive});
    };
    for (const Kind kind : {Kind::Mixed, Kind::Negative, Kind::Positive})
      if (scale != 1)
        add(kind, std::nullopt);
    for (std::size_t i = 0; inputs.size() > 1 && i < inputs.size(); ++i) {
      add(Kind::Negative, inputs[i]);
      if (scale == 1 || scale == 256)
        add(Kind::Zeros, inputs[i]);
    }
  }
  return distributions;
}

std::vector<std::string> exposeFaults(DatasetMaker &maker, ReferenceProgram &program) {
  return FaultSearch(maker, program).run();
}

} // namespace tiletune::inline runtime_verify
