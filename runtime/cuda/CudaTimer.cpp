#include "runtime/cuda/CudaTimer.h"

#include "runtime/cuda/CudaStopwatch.h"

#include <algorithm>
#include <atomic>

namespace tiletune::inline runtime_cuda {
namespace {

constexpr unsigned flushThreads = 256;
constexpr std::size_t flushBytesPerBlock = std::size_t{16} * flushThreads;

} // namespace

CudaTimer::CudaTimer(const CudaContext &context)
    : context(context),
      flushBlocks(
          1 + (2 * static_cast<std::size_t>(context.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)) /
               flushBytesPerBlock)),
      ratedHertz(1e3 * context.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)) {
  constexpr const char *what = "setting up the timer";
  const CudaDriver &driver = context.driver;
  void *memory = nullptr;
  check(driver.allocateMapped(&memory, sizeof(Mailbox), CU_MEMHOSTALLOC_DEVICEMAP), what);
  check(driver.getMappedAddress(&mailboxOnDevice, memory, 0), what);
  mailbox = new (memory) Mailbox{.released = 1};
  const std::size_t flushBytes = flushBlocks * flushBytesPerBlock;
  check(driver.allocate(&flushBuffer, flushBytes), what);
  check(driver.fill(flushBuffer, 0, flushBytes, context.stream), what);
  check(driver.createEvent(&start, CU_EVENT_DEFAULT), what);
  check(driver.createEvent(&stop, CU_EVENT_DEFAULT), what);
  CUmodule module = nullptr;
  check(driver.loadModule(&module, timerPtx), what);
  check(driver.getFunction(&hold, module, "tiletune_hold"), what);
  check(driver.getFunction(&probe, module, "tiletune_probe"), what);
  check(driver.getFunction(&nothing, module, "tiletune_nothing"), what);
  check(driver.getFunction(&flush, module, "tiletune_flush"), what);
  // A first launch may load the kernel and synchronize, which would deadlock behind the hold.
  for (CUfunction function : {hold, probe, nothing})
    launch(function);
  flushCache();
  context.finish();
}

void CudaTimer::launch(CUfunction function) const {
  CUdeviceptr argument = mailboxOnDevice;
  void *arguments = &argument;
  check(context.driver.launch(function, 1, 1, 1, 1, 1, 1, 0, context.stream, &arguments, nullptr),
        "launching the timer");
}

/// Writing would leave the cache full of dirty lines, whose write-back the timed kernel would pay
/// for. Twice the cache's size is read, since lines are not replaced in strict order.
void CudaTimer::flushCache() const { enqueueRead(flushBuffer, flushBlocks * flushBytesPerBlock); }

void CudaTimer::enqueueRead(CUdeviceptr buffer, std::size_t bytes) const {
  void *arguments = &buffer;
  check(context.driver.launch(flush, bytes / flushBytesPerBlock, 1, 1, flushThreads, 1, 1, 0,
                              context.stream, &arguments, nullptr),
        "flushing L2");
}

double CudaTimer::clockMhz() const {
  return 1e3 * static_cast<double>(mailbox->cycles) / static_cast<double>(mailbox->nanoseconds);
}

std::optional<Micros> CudaTimer::time(const std::function<void()> &enqueue, CacheMode cache) {
  const CudaDriver &driver = context.driver;
  if (cache == CacheMode::Cold)
    flushCache();
  context.finish();

  mailbox->released = 0;
  mailbox->timedOut = 0;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  launch(hold);
  try {
    check(driver.recordEvent(start, context.stream), "timing");
    enqueue();
    check(driver.recordEvent(stop, context.stream), "timing");
    launch(probe);
  } catch (...) {
    mailbox->released = 1;
    throw;
  }
  mailbox->released = 1;
  context.finish();

  if (mailbox->timedOut != 0 || wasThrottled())
    return std::nullopt;
  float milliseconds = 0;
  check(driver.elapsedTime(&milliseconds, start, stop), "timing");
  return Micros(1e3 * milliseconds);
}

/// A clock that stays low through several pauses has been set so, and becomes the baseline.
bool CudaTimer::wasThrottled() {
  const double hertz = 1e6 * clockMhz();
  if (hertz < 0.75 * baselineHertz && ++throttledInARow <= 5)
    return true;
  baselineHertz =
      throttledInARow > 5 ? hertz : std::max(baselineHertz, std::min(hertz, ratedHertz));
  throttledInARow = 0;
  return false;
}

} // namespace tiletune::inline runtime_cuda
