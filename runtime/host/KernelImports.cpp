#include "runtime/host/KernelImports.h"

#include "core/Error.h"
#include "runtime/device/Elements.h"
#include "runtime/host/ElfObject.h"

#include <cmath>

namespace tiletune::inline runtime_host {
namespace {

thread_local ThreadPool *currentPool = nullptr;
thread_local void (*currentReplacement)(std::int64_t, ThreadPool::Body, void *) = nullptr;
thread_local Phase currentPhase = Phase::Both;

int phaseNumber() { return static_cast<int>(currentPhase); }

void parallelFor(std::int64_t count, ThreadPool::Body body, void *context) {
  if (currentReplacement && count > 1)
    currentReplacement(count, body, context);
  else if (currentPool)
    currentPool->run(count, body, context);
  else if (count > 0)
    body(context, 0, count);
}

// A 16-bit float travels in the low bits of a floating-point register, where a float does too.
template <ElementType Type, typename Wide>
float narrow(Wide value) {
  float bits = 0;
  writeElement(Type, reinterpret_cast<std::byte *>(&bits), value);
  return bits;
}

float widenHalf(float bits) {
  return static_cast<float>(readElement(ElementType::F16, reinterpret_cast<std::byte *>(&bits)));
}

template <typename Float>
Float power(Float base, int exponent) {
  return static_cast<Float>(std::pow(base, exponent));
}

template <typename Function>
void *addressOf(Function *function) {
  return reinterpret_cast<void *>(function);
}

} // namespace

Imports kernelImports() {
  return {{parallelForSymbol, addressOf(parallelFor)},
          {phaseSymbol, addressOf(phaseNumber)},
          {"__extendhfsf2", addressOf(widenHalf)},
          {"__truncsfhf2", addressOf(narrow<ElementType::F16, float>)},
          {"__truncdfhf2", addressOf(narrow<ElementType::F16, double>)},
          {"__truncsfbf2", addressOf(narrow<ElementType::BF16, float>)},
          {"__truncdfbf2", addressOf(narrow<ElementType::BF16, double>)},
          {"__powisf2", addressOf(power<float>)},
          {"__powidf2", addressOf(power<double>)}};
}

void setKernelThreadPool(ThreadPool *pool) { currentPool = pool; }

void setKernelParallelFor(void (*replacement)(std::int64_t, ThreadPool::Body, void *)) {
  currentReplacement = replacement;
}

void runInPhase(Phase phase, const std::function<void()> &run) {
  const auto restore = [](Phase *changed) { *changed = Phase::Both; };
  const std::unique_ptr<Phase, decltype(restore)> guard(&currentPhase);
  currentPhase = phase;
  run();
}

bool hasPhases(std::string_view object) {
  try {
    for (const ElfObject::Section &section : readElfObject(object).sections)
      for (const ElfObject::Relocation &relocation : section.relocations)
        if (relocation.symbol.name == phaseSymbol)
          return true;
    return false;
  } catch (const InputError &) {
    return false; // LLVM's linker takes more than our reader does.
  }
}

} // namespace tiletune::inline runtime_host
