#include "runtime/verify/Reference.h"

#include "core/Error.h"
#include "core/Text.h"
#include "runtime/device/Elements.h"
#include "runtime/host/HostLimits.h"
#include "runtime/verify/ReferenceCache.h"
#include "runtime/verify/Tolerances.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tiletune::inline runtime_verify {
namespace {

using Kind = Distribution::Kind;

bool equal(const HostMemory &a, const HostMemory &b) {
  return std::memcmp(a.bytes().data(), b.bytes().data(), a.bytes().size()) == 0;
}

/// Every element differs from the one in `memory`, so none that a kernel skips can pass.
std::shared_ptr<const HostMemory> poisonFor(const HostMemory &memory) {
  auto poison = std::make_shared<HostMemory>(memory.bytes().size());
  std::ranges::transform(memory.bytes(), poison->bytes().begin(), std::bit_not());
  poison->seal();
  return poison;
}

template <typename Visit>
void forEachValue(ElementType type, const HostMemory &memory, const Visit &visit) {
  const Bytes bytes = memory.bytes();
  for (std::size_t i = 0, size = sizeOf(type); i < bytes.size(); i += size)
    visit(readElement(type, &bytes[i]));
}

class ReferenceBuilder {
public:
  ReferenceBuilder(const Prepare &request, const std::function<void(std::vector<Argument>)> &run,
                   const Notify &notify)
      : request(request), operands(request.signature.operands),
        arithmetic(request.signature.arithmetic), run(run), notify(notify) {}

  Reference build() {
    requireMemory();
    reference.operands = operands;
    if (arithmetic.kind == Arithmetic::Kind::Movement) {
      reference.datasets.push_back(makeDataset({Kind::Bits}));
    } else {
      for (const Kind kind : {Kind::Mixed, Kind::Negative, Kind::Positive})
        reference.datasets.push_back(makeDataset({kind}));
      if (arithmetic.kind == Arithmetic::Kind::Polynomial)
        addExactDataset();
      else if (arithmetic.leadingTerms > 1 && !arithmetic.reducesByProduct)
        addLeadingSumsDataset();
      chooseTolerances(
          reference, request, [this](const Contents &inputs) { return evaluate(inputs); }, notify);
    }
    for (std::size_t i = 0; i < operands.size(); ++i)
      reference.access.push_back(findAccess(i));
    if (std::ranges::count(reference.access, Access::Read) == std::ssize(operands))
      throw InputError("the payload changes no buffer and returns nothing new, so there is nothing "
                       "to verify; return its results, or write them to a memref argument");
    poisonOutputs();
    return std::move(reference);
  }

private:
  void requireMemory() const {
    double bytes = 0;
    for (const Operand &operand : operands)
      bytes += static_cast<double>(operand.bytes());
    // Each dataset keeps the inputs and about half as much again; two more copies are in use.
    const double datasets = arithmetic.kind == Arithmetic::Kind::Movement ? 1 : 4;
    const double needed = bytes * ((1.5 * datasets) + 2);
    if (const double available = availableMemory(); needed > available)
      throw EnvironmentError(fmt::format(
          "verifying operands of {} needs about {} of memory, and {} is available; tune a smaller "
          "problem",
          formatBytes(bytes), formatBytes(needed), formatBytes(available)));
  }

  Contents evaluate(const Contents &inputs) const {
    notify(Progress{"reference"});
    Contents outputs;
    std::vector<Argument> arguments;
    std::vector<std::span<std::byte>> buffers;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      auto copy = std::make_shared<HostMemory>(operands[i].bytes());
      copy->write(0, inputs[i]->bytes());
      arguments.push_back(makeArgument(operands[i], copy->bytes(), copy->address()));
      buffers.push_back(copy->bytes());
      outputs.push_back(std::move(copy));
    }
    const HostMemory workspace(static_cast<std::size_t>(request.reference.workspaceBytes));
    arguments.push_back({workspace.address(), workspace.bytes().size()});
    runCached(request.reference, buffers, [&] { run(arguments); });
    return outputs;
  }

  Dataset makeDataset(Distribution distribution) {
    Contents inputs;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      notify(Progress{"reference"});
      auto memory = std::make_shared<HostMemory>(operands[i].bytes());
      generateData(memory->repeatPages(), operands[i],
                   i < request.arguments.size() ? request.arguments[i] : ArgumentSpec{},
                   distribution, arithmetic, ++seed);
      memory->seal();
      inputs.push_back(std::move(memory));
    }
    const Contents outputs = evaluate(inputs);
    Dataset dataset{distribution};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      outputs[i]->seal();
      const bool same = operands[i].kind != Operand::Kind::Result && equal(*inputs[i], *outputs[i]);
      dataset.operands.push_back({inputs[i], same ? inputs[i] : outputs[i]});
    }
    return dataset;
  }

  bool isExact(const Dataset &dataset, bool inputsOnly = false) const {
    bool exact = true;
    const auto check = [&](double value) {
      exact &= value == std::trunc(value) && std::abs(value) <= arithmetic.exactIntegers / 2;
    };
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!isFloat(operands[i].type))
        continue;
      forEachValue(operands[i].type, *dataset.operands[i].before, check);
      if (dataset.operands[i].isWritten() && !inputsOnly)
        forEachValue(operands[i].type, *dataset.operands[i].after, check);
    }
    return exact;
  }

  /// The denser the data, the surer a dropped term shows; but every partial sum must stay exact.
  void addExactDataset() {
    const auto length = static_cast<double>(arithmetic.reductionLength);
    const double cancelling = std::pow(arithmetic.exactIntegers / 8, 2) / length;
    const double growing = std::min(0.5, arithmetic.exactIntegers / 4 / length);
    for (const double density : {cancelling, growing, growing / 8}) {
      Dataset dataset =
          makeDataset({Kind::Ternary, arithmetic.reducesByProduct ? 1 : std::min(1.0, density)});
      if (isExact(dataset)) {
        reference.datasets.push_back(std::move(dataset));
        return;
      }
    }
  }

  /// Data so sparse that the results are nearly all zeros and NaNs shows nothing.
  bool isTelling(const Dataset &dataset) const {
    double all = 0;
    double telling = 0;
    for (std::size_t i = 0; i < operands.size(); ++i)
      if (dataset.operands[i].isWritten())
        forEachValue(operands[i].type, *dataset.operands[i].after, [&](double value) {
          all += 1;
          telling += std::isfinite(value) && value != 0 ? 1 : 0;
        });
    return telling > all / 1000;
  }

  /// Only the epilogue rounds on this data, so the tolerance does not grow with the reduction.
  void addLeadingSumsDataset() {
    const double terms = arithmetic.leadingTermsCancel ? std::pow(arithmetic.exactIntegers / 8, 2)
                                                       : arithmetic.exactIntegers / 8;
    Dataset dataset = makeDataset({Kind::Ternary, std::min(1.0, terms / arithmetic.leadingTerms)});
    if (isExact(dataset, /*inputsOnly=*/true) && isTelling(dataset))
      reference.datasets.push_back(std::move(dataset));
  }

  /// A buffer is only written if no result depends on what it held. A maximum may hide that on data
  /// of one sign, so every dataset is tried.
  Access findAccess(std::size_t index) const {
    if (!reference.isWritten(index))
      return Access::Read;
    for (const Dataset &dataset : reference.datasets) {
      Contents inputs;
      for (const Expectation &operand : dataset.operands)
        inputs.push_back(operand.before);
      inputs[index] = poisonFor(*dataset.operands[index].after);
      const Contents outputs = evaluate(inputs);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (equal(*outputs[i], *dataset.operands[i].after))
          continue;
        if (operands[index].kind == Operand::Kind::Result)
          notify(Warning{"a result of the payload depends on a tensor.empty or memref.alloc that "
                         "is never filled, so right kernels may fail; add a linalg.fill"});
        return Access::ReadWrite;
      }
      if (operands[index].kind == Operand::Kind::Result)
        break;
    }
    return Access::Write;
  }

  void poisonOutputs() {
    for (Dataset &dataset : reference.datasets)
      for (std::size_t i = 0; i < operands.size(); ++i)
        if (reference.access[i] == Access::Write)
          dataset.operands[i].before = poisonFor(*dataset.operands[i].after);
  }

  const Prepare &request;
  const std::vector<Operand> &operands;
  const Arithmetic &arithmetic;
  const std::function<void(std::vector<Argument>)> &run;
  const Notify &notify;
  Reference reference;
  std::uint64_t seed = 0;
};

} // namespace

bool Reference::isWritten(std::size_t i) const {
  return std::ranges::any_of(
      datasets, [&](const Dataset &dataset) { return dataset.operands[i].isWritten(); });
}

double Reference::traffic() const {
  double bytes = 0;
  for (std::size_t i = 0; i < operands.size(); ++i)
    if (operands[i].kind != Operand::Kind::Scalar)
      bytes += static_cast<double>(operands[i].bytes()) * (access[i] == Access::ReadWrite ? 2 : 1);
  return bytes;
}

Reference computeReference(const Prepare &request,
                           const std::function<void(std::vector<Argument>)> &run,
                           const Notify &notify) {
  return ReferenceBuilder(request, run, notify).build();
}

Argument makeArgument(const Operand &operand, Bytes contents, Address address) {
  if (operand.kind != Operand::Kind::Scalar)
    return {address, operand.bytes()};
  Argument scalar{.isScalar = true};
  std::memcpy(&scalar.value, contents.data(), contents.size());
  return scalar;
}

} // namespace tiletune::inline runtime_verify
