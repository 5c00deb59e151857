#include "runtime/verify/ResidentDatasets.h"

#include <cstring>
#include <set>

namespace tiletune::inline runtime_verify {
namespace {

void write(GuardedBuffer &copy, Bytes contents) {
  copy.resetGuards();
  copy.write(contents);
}

std::unique_ptr<GuardedBuffer> upload(Device &device, Bytes contents, unsigned salt) {
  std::unique_ptr<GuardedBuffer> copy = GuardedBuffer::allocate(device, contents.size(), salt);
  if (!copy)
    throw DeviceFull("its memory has no room for the test data");
  write(*copy, contents);
  return copy;
}

bool repairCopy(GuardedBuffer &copy, Bytes contents) {
  const bool isDamaged = copy.findStrayWrite() ||
                         std::memcmp(copy.read().data(), contents.data(), contents.size()) != 0;
  if (isDamaged)
    write(copy, contents);
  return isDamaged;
}

} // namespace

ResidentDatasets::ResidentDatasets(Device &device, const Reference &reference,
                                   const Kernel &comparisonKernel)
    : reference(reference), comparison(device, comparisonKernel) {
  std::set<ElementType> types;
  for (const Operand &operand : reference.operands)
    if (operand.kind != Operand::Kind::Scalar && types.insert(operand.type).second)
      comparison.selfTest(operand.type);
  const std::size_t count = reference.isCheap ? reference.datasets.size() : reference.screening;
  for (const Dataset &dataset : std::span(reference.datasets).first(count)) {
    std::vector<Copies> &copies = datasets.emplace_back(dataset.operands.size());
    for (std::size_t i = 0; i < copies.size(); ++i) {
      if (reference.operands[i].kind == Operand::Kind::Scalar)
        continue;
      const Expectation &operand = dataset.operands[i];
      copies[i].before = upload(device, operand.before->bytes(), saltOf(i));
      copies[i].after = operand.isWritten() ? upload(device, operand.after->bytes(), saltOf(i))
                                            : copies[i].before;
    }
  }
}

void ResidentDatasets::reset(std::size_t dataset, std::size_t operand,
                             GuardedBuffer &buffer) const {
  buffer.copyFrom(*datasets[dataset][operand].before);
}

bool ResidentDatasets::repair() {
  bool wasDamaged = false;
  for (std::size_t dataset = 0; dataset < datasets.size(); ++dataset) {
    for (std::size_t i = 0; const auto &[before, after] : datasets[dataset]) {
      const Expectation &original = reference.datasets[dataset].operands[i++];
      if (before)
        wasDamaged |= repairCopy(*before, original.before->bytes());
      if (after != before)
        wasDamaged |= repairCopy(*after, original.after->bytes());
    }
  }
  return wasDamaged;
}

bool ResidentDatasets::matchesReference(std::size_t dataset, std::size_t operand,
                                        const GuardedBuffer &buffer) {
  return comparison.matches(buffer, *datasets[dataset][operand].after,
                            reference.operands[operand].type,
                            reference.datasets[dataset].operands[operand].tolerance);
}

} // namespace tiletune::inline runtime_verify
