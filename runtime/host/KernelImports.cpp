#include "runtime/host/KernelImports.h"

#include "core/Kernel.h"
#include "runtime/device/Elements.h"

#include <cmath>

namespace tiletune::inline runtime_host {
namespace {

thread_local ThreadPool *currentPool = nullptr;

void parallelFor(std::int64_t count, ThreadPool::Body body, void *context) {
  if (currentPool)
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
          {"__extendhfsf2", addressOf(widenHalf)},
          {"__truncsfhf2", addressOf(narrow<ElementType::F16, float>)},
          {"__truncdfhf2", addressOf(narrow<ElementType::F16, double>)},
          {"__truncsfbf2", addressOf(narrow<ElementType::BF16, float>)},
          {"__truncdfbf2", addressOf(narrow<ElementType::BF16, double>)},
          {"__powisf2", addressOf(power<float>)},
          {"__powidf2", addressOf(power<double>)}};
}

void setKernelThreadPool(ThreadPool *pool) { currentPool = pool; }

} // namespace tiletune::inline runtime_host
