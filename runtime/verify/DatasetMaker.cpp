#include "runtime/verify/DatasetMaker.h"

#include "runtime/host/HostLimits.h"
#include "runtime/verify/Tolerances.h"
#include "runtime/verify/Values.h"

#include <fmt/format.h>

namespace tiletune::inline runtime_verify {

DatasetMaker::DatasetMaker(const Prepare &request, ReferenceProgram &program)
    : request(request), program(program), given(request.signature.operands.size()) {
  std::size_t mostFloats = 0;
  for (std::size_t i = 0; const Operand &operand : request.signature.operands) {
    operandRules.push_back({i, operand,
                            i < request.arguments.size() ? request.arguments[i] : ArgumentSpec{},
                            program.facts().operands.at(i), request.signature.arithmetic});
    if (operandRules[i++].isFree() && isFloat(operand.type))
      mostFloats = std::max(mostFloats, operand.elements());
  }
  for (DataRules &rules : operandRules)
    rules.isLargest = rules.operand.elements() == mostFloats;
  for (const OperandData &data : request.given) {
    auto memory = std::make_shared<HostMemory>(data.bytes.size());
    memory->write(0, std::as_bytes(std::span(data.bytes)));
    memory->seal();
    given.at(data.operand) = std::move(memory);
  }
}

std::shared_ptr<const HostMemory> DatasetMaker::generate(std::size_t operand,
                                                         const Distribution &distribution) {
  const DataRules &rules = operandRules[operand];
  // Indices may have a structure that no inference finds.
  const bool keepsGiven = rules.facts.isIndex || rules.facts.needsPlainData ||
                          distribution.kind == Distribution::Kind::Given ||
                          distribution.confinement == Confinement::All;
  if (given[operand] && keepsGiven)
    return given[operand];
  auto memory = std::make_shared<HostMemory>(rules.operand.bytes());
  generateData(*memory, rules, distribution, ++seed);
  memory->seal();
  return memory;
}

/// Whether the step up to `confinement` can change the data.
bool DatasetMaker::confinesMore(Confinement confinement, const Distribution &distribution) const {
  return std::ranges::any_of(operandRules, [&](const DataRules &rules) {
    const OperandFacts &facts = rules.facts;
    if (confinement == Confinement::All && given[rules.index])
      return undefined != nullptr;
    if (facts.isIndex && !rules.spec.low)
      return distribution.kind == Distribution::Kind::Thresholds && !facts.thresholds.empty();
    return (facts.isDivisor || std::isfinite(facts.low) || std::isfinite(facts.high)) &&
           rules.spec.low.has_value() == (confinement == Confinement::All);
  });
}

std::optional<Dataset> DatasetMaker::make(Distribution distribution, const Test &isWanted) {
  const Confinement first = distribution.confinement;
  for (const Confinement confinement :
       {Confinement::None, Confinement::WithoutRange, Confinement::All}) {
    if (confinement < first || (confinement > first && !confinesMore(confinement, distribution)))
      continue;
    distribution.confinement = confinement;
    Contents inputs;
    for (std::size_t i = 0; i < operandRules.size(); ++i)
      inputs.push_back(generate(i, distribution));
    if (const Site *site = program.findUndefined(inputs)) {
      undefined = site;
      ++undefinedCount;
      continue;
    }
    const Contents outputs = program.run(inputs);
    Dataset dataset{distribution};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      outputs[i]->seal();
      const bool same = operandRules[i].operand.kind != Operand::Kind::Result &&
                        haveSameBytes(*inputs[i], *outputs[i]);
      dataset.operands.push_back({inputs[i], same ? inputs[i] : outputs[i]});
    }
    if (!isWanted || isWanted(dataset))
      return dataset;
  }
  return std::nullopt;
}

bool DatasetMaker::add(Distribution distribution, const Test &isPromising, const Test &isWanted) {
  // It is made, run and later given poisoned outputs, and the device's buffers are still to come.
  if (8 * bytesOf(request.signature) > availableMemory()) {
    isShortOfMemory = true;
    return false;
  }
  distribution.confinement = Confinement::None;
  Dataset measured;
  if (!make(std::move(distribution), [&](const Dataset &dataset) {
        measured = dataset;
        return isPromising(measured) &&
               measureTolerances(measured, kept.empty() ? nullptr : kept.data(), request,
                                 program) &&
               isWanted(measured);
      }))
    return false;
  kept.push_back(std::move(measured));
  return true;
}

bool DatasetMaker::isOutput(std::size_t operand) const {
  return operandRules[operand].facts.isWritten ||
         std::ranges::any_of(
             kept, [&](const Dataset &data) { return data.operands[operand].isWritten(); });
}

bool DatasetMaker::isMostlyFinite(const Dataset &dataset) const {
  return std::ranges::all_of(operandRules, [&](const DataRules &rules) {
    const Expectation &operand = dataset.operands[rules.index];
    if (!operand.isWritten())
      return true;
    const std::vector<double> sample = sampleOf(rules.operand.type, *operand.after);
    return 4 * std::ranges::count_if(sample, [](double value) { return std::isfinite(value); }) >=
           std::ssize(sample);
  });
}

bool DatasetMaker::showsAnything(const Dataset &dataset) const {
  return std::ranges::any_of(operandRules, [&](const DataRules &rules) {
    const Expectation &operand = dataset.operands[rules.index];
    return operand.isWritten() && differsFromZeros(rules.operand.type, operand);
  });
}

double bytesOf(const Signature &signature) {
  double bytes = 0;
  for (const Operand &operand : signature.operands)
    bytes += static_cast<double>(operand.bytes());
  return bytes;
}

std::string describeOperand(const std::vector<Operand> &operands, std::size_t index) {
  const auto firstResult = static_cast<std::size_t>(
      std::ranges::find(operands, Operand::Kind::Result, &Operand::kind) - operands.begin());
  return index < firstResult ? fmt::format("argument {}", index)
                             : fmt::format("result {}", index - firstResult);
}

} // namespace tiletune::inline runtime_verify
