#include "runtime/verify/Reference.h"

#include "core/Error.h"
#include "core/StridedCopy.h"
#include "core/Text.h"
#include "core/VerificationCost.h"
#include "runtime/host/HostLimits.h"
#include "runtime/verify/Comparison.h"
#include "runtime/verify/DatasetChoice.h"
#include "runtime/verify/FaultSearch.h"
#include "runtime/verify/Tolerances.h"
#include "runtime/verify/Values.h"

#include <fmt/format.h>

namespace tiletune::inline runtime_verify {
namespace {

/// Every element differs from the one in `memory`, so none that a kernel skips can pass.
std::shared_ptr<const HostMemory> poisonFor(const HostMemory &memory) {
  auto poison = std::make_shared<HostMemory>(memory.bytes().size());
  std::ranges::transform(memory.bytes(), poison->bytes().begin(), std::bit_not());
  poison->seal();
  return poison;
}

class ReferenceBuilder {
public:
  ReferenceBuilder(const Prepare &request, Device &cpu, const Notify &notify)
      : request(request), operands(request.signature.operands), notify(notify),
        program(request, cpu, notify), maker(request, program) {}

  Reference build() {
    requireMemory();
    reference.operands = operands;
    reference.isCheap = isCheapToVerify(request.signature);
    reference.hasIndices =
        std::ranges::any_of(program.facts().operands, [](const OperandFacts &facts) {
          return facts.isIndex || facts.needsPlainData;
        });
    addScreeningDatasets(maker);
    if (request.signature.arithmetic.kind != Arithmetic::Kind::Movement)
      if (std::optional<std::string> gap = deriveTolerances(maker.kept, request, program))
        reference.gaps.push_back(std::move(*gap));
    if (!request.given.empty() || !request.expected.empty())
      addGivenDataset();
    requireDefinedData();
    reference.screening = maker.kept.size();
    if (program.facts().isPredictable)
      std::ranges::move(addUnusualDatasets(maker, program.facts()),
                        std::back_inserter(reference.gaps));
    requireEffect();
    std::ranges::move(exposeFaults(maker, program), std::back_inserter(reference.gaps));
    noteLimits();
    reference.datasets = std::move(maker.kept);
    for (std::size_t i = 0; i < operands.size(); ++i)
      reference.access.push_back(findAccess(i));
    poisonOutputs();
    countTraffic();
    return std::move(reference);
  }

private:
  void requireMemory() const {
    const double bytes = bytesOf(request.signature);
    // Each dataset keeps the inputs and about half as much again; two more copies are in use.
    const double datasets = request.signature.arithmetic.kind == Arithmetic::Kind::Movement ? 1 : 4;
    const double needed = bytes * ((1.5 * datasets) + 2);
    if (const double available = availableMemory(); needed > available)
      throw EnvironmentError(fmt::format(
          "verifying operands of {} needs about {} of memory, and {} is available; tune a smaller "
          "problem",
          formatBytes(bytes), formatBytes(needed), formatBytes(available)));
  }

  void requireDefinedData() {
    for (const Distribution &distribution : otherDistributions(maker, program.facts()))
      if (maker.kept.empty() && distribution.kind < Distribution::Kind::Zeros)
        maker.add(distribution, anyDataset, anyDataset);
    if (maker.kept.empty())
      throw InputError(fmt::format(
          R"(the payload is undefined on all the test data, last in {}; under "arguments", give the inputs a "range" or a "file" for which it is defined)",
          maker.lastUndefined()->place));
  }

  void requireEffect() const {
    for (std::size_t i = 0; i < operands.size(); ++i)
      if (maker.isOutput(i))
        return;
    throw InputError("the payload changes no buffer and returns nothing new, so there is nothing "
                     "to verify; return its results, or write them to a memref argument");
  }

  bool isGiven(std::size_t operand) const {
    return std::ranges::count(request.given, static_cast<int>(operand), &OperandData::operand) > 0;
  }

  void addGivenDataset() {
    std::optional<Dataset> dataset = maker.make({Distribution::Kind::Given});
    if (!dataset)
      throw InputError(
          "the payload is undefined on the data of the files under \"arguments\", in " +
          maker.lastUndefined()->place);
    measureTolerances(*dataset, nullptr, request, program);
    for (const OperandData &expected : request.expected)
      checkExpected(*dataset, expected);
    maker.kept.insert(maker.kept.begin(), std::move(*dataset));
  }

  void checkExpected(const Dataset &dataset, const OperandData &expected) const {
    for (const DataRules &rules : maker.rules())
      if (rules.facts.isRead && rules.operand.kind != Operand::Kind::Result &&
          !isGiven(rules.index) && !(rules.spec.low && rules.spec.low == rules.spec.high))
        throw InputError(fmt::format(
            R"("expected" needs every input, but argument {} has no "file" or "value" under "arguments")",
            rules.index));
    const Expectation &computed = dataset.operands.at(expected.operand);
    // A framework has its own library functions and order of evaluation.
    Tolerance tolerance = computed.tolerance.value_or(Tolerance());
    tolerance = {4 * tolerance.relative, 4 * tolerance.absolute};
    const std::string contents =
        withGapsFrom(computed.after->bytes(), operands[expected.operand], expected.bytes);
    const Bytes wanted = std::as_bytes(std::span(contents));
    if (const std::optional<std::string> mismatch = findMismatch(
            operands[expected.operand], computed.after->bytes(), wanted, wanted, tolerance))
      throw InputError(fmt::format("the payload, run without its schedule, does not give {} of "
                                   "\"expected\": {}",
                                   expected.name, *mismatch));
  }

  void noteLimits() {
    const bool isPlain = std::ranges::any_of(maker.rules(), [&](const DataRules &rules) {
      return rules.facts.needsPlainData && rules.facts.isRead && !isGiven(rules.index) &&
             !rules.spec.low;
    });
    if (!program.facts().isPredictable)
      reference.gaps.emplace_back(
          "only plain data was tested, and it was not shown to expose a dropped or padded element, "
          "because the payload's calls, pointers or loops could not be analysed");
    else if (isPlain)
      reference.gaps.emplace_back("zero and large integers were not tested, because they decide "
                                  "addresses in a way that could not be analysed");
    if (maker.wasShortOfMemory())
      reference.gaps.emplace_back("some test data was left out for lack of memory");
    if (program.facts().decidesWork && request.given.empty())
      notify(Warning{
          R"(data decides how much work this payload does, and kernels are timed on random data; give yours as a "file" under "arguments")"});
  }

  /// A buffer is only written if no result depends on what it held. A maximum may hide that on data
  /// of one sign, and a store may depend on the data, so every dataset is tried.
  Access findAccess(std::size_t index) {
    if (std::ranges::none_of(reference.datasets,
                             [&](const Dataset &data) { return data.operands[index].isWritten(); }))
      return Access::Read;
    for (const Dataset &dataset : reference.datasets) {
      Contents inputs = dataset.inputs();
      inputs[index] = poisonFor(*dataset.operands[index].after);
      const Contents outputs = program.runGuarded(inputs);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (matches(operands[i].type, outputs[i]->bytes(), dataset.operands[i].after->bytes(),
                    Tolerance()))
          continue;
        if (operands[index].kind == Operand::Kind::Result)
          notify(Warning{"a result of the payload depends on a tensor.empty or memref.alloc that "
                         "is never filled, so right kernels may fail; add a linalg.fill"});
        return Access::ReadWrite;
      }
      if (operands[index].kind == Operand::Kind::Result ||
          (!reference.isCheap && isPlainOutput(index)))
        break;
    }
    return Access::Write;
  }

  /// Whether the payload never reads it, and no data can change which of its elements are written.
  bool isPlainOutput(std::size_t index) const {
    return !program.facts().operands[index].isRead && !reference.hasIndices &&
           request.signature.arithmetic.kind == Arithmetic::Kind::Movement;
  }

  void poisonOutputs() {
    for (Dataset &dataset : reference.datasets)
      for (std::size_t i = 0; i < operands.size(); ++i)
        if (reference.access[i] == Access::Write)
          dataset.operands[i].before = poisonFor(*dataset.operands[i].after);
  }

  void countTraffic() {
    const Signature &signature = request.signature;
    MinimumWork &minimum = reference.minimum;
    minimum = {.operations = signature.flops - signature.maskedFlops, .type = signature.flopsType};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      Operand used = operands[i];
      if (used.kind == Operand::Kind::Scalar)
        continue;
      used.shape = used.view ? used.view->shape : used.shape;
      const Access access = reference.access[i];
      // The gaps of a view keep their contents, which is no read.
      const bool isReadToo =
          access == Access::ReadWrite && (!used.view || program.facts().operands[i].isRead);
      const bool mayBePartial = access != Access::Write && i < signature.touchedShares.size();
      const double bytes = std::round(static_cast<double>(used.bytes()) *
                                      (mayBePartial ? signature.touchedShares[i] : 1));
      reference.traffic += bytes * (isReadToo ? 2 : 1);
      (access == Access::Read || isReadToo ? minimum.bytesRead : minimum.bytesWritten) += bytes;
    }
  }

  const Prepare &request;
  const std::vector<Operand> &operands;
  const Notify &notify;
  ReferenceProgram program;
  DatasetMaker maker;
  Reference reference;
};

} // namespace

Reference computeReference(const Prepare &request, Device &cpu, const Notify &notify) {
  return ReferenceBuilder(request, cpu, notify).build();
}

} // namespace tiletune::inline runtime_verify
