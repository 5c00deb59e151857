#include "runtime/cuda/CudaStopwatch.h"

#include <algorithm>
#include <atomic>

namespace tiletune {
namespace {

// The driver compiles this, so the runner needs no ptxas.
constexpr const char *stopwatchPtx = R"(
.version 6.0
.target sm_50
.address_size 64

// Spins until the host sets `released`. After two seconds it sets `gaveUp` and ends.
.visible .entry tiletune_hold(.param .u64 mailbox) {
  .reg .pred %done;
  .reg .u32 %word;
  .reg .u64 %box, %end, %now;
  ld.param.u64 %box, [mailbox];
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 2000000000;
spin:
  ld.volatile.global.u32 %word, [%box];
  setp.ne.u32 %done, %word, 0;
  @%done ret;
  mov.u64 %now, %globaltimer;
  setp.ge.u64 %done, %now, %end;
  @!%done bra spin;
  mov.u32 %word, 1;
  st.volatile.global.u32 [%box+4], %word;
  ret;
}

// Counts the cycles in about 20 microseconds. The timer may be coarse, so both ends are its ticks.
.visible .entry tiletune_probe(.param .u64 mailbox) {
  .reg .pred %again;
  .reg .u64 %box, %first, %now, %before, %cycles;
  ld.param.u64 %box, [mailbox];
  mov.u64 %now, %globaltimer;
tick:
  mov.u64 %first, %globaltimer;
  setp.eq.u64 %again, %first, %now;
  @%again bra tick;
  mov.u64 %before, %clock64;
count:
  mov.u64 %now, %globaltimer;
  sub.u64 %now, %now, %first;
  setp.lt.u64 %again, %now, 20000;
  @%again bra count;
  mov.u64 %cycles, %clock64;
  sub.u64 %cycles, %cycles, %before;
  st.volatile.global.u64 [%box+8], %cycles;
  st.volatile.global.u64 [%box+16], %now;
  ret;
}

// Each thread reads 16 bytes of a buffer of zeros. The store never happens, but keeps the load.
.visible .entry tiletune_flush(.param .u64 buffer) {
  .reg .pred %dirty;
  .reg .u32 %block, %size, %thread, %index;
  .reg .u64 %start, %at, %low, %high;
  ld.param.u64 %start, [buffer];
  mov.u32 %block, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %index, %block, %size, %thread;
  mad.wide.u32 %at, %index, 16, %start;
  ld.global.cg.v2.u64 {%low, %high}, [%at];
  or.b64 %low, %low, %high;
  setp.ne.u64 %dirty, %low, 0;
  @%dirty st.global.u64 [%at], %low;
  ret;
}

.visible .entry tiletune_nothing(.param .u64 mailbox) {
  ret;
}
)";

constexpr unsigned flushThreads = 256;
constexpr std::size_t flushBytesPerBlock = std::size_t{16} * flushThreads;

} // namespace

CudaStopwatch::CudaStopwatch(const CudaContext &context)
    : context(context),
      flushBlocks(
          1 + (2 * static_cast<std::size_t>(context.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)) /
               flushBytesPerBlock)),
      ratedHertz(1e3 * context.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)) {
  constexpr const char *what = "setting up the stopwatch";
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
  check(driver.loadModule(&module, stopwatchPtx), what);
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

void CudaStopwatch::launch(CUfunction function) const {
  CUdeviceptr argument = mailboxOnDevice;
  void *arguments = &argument;
  check(context.driver.launch(function, 1, 1, 1, 1, 1, 1, 0, context.stream, &arguments, nullptr),
        "launching the stopwatch");
}

/// Writing would leave the cache full of dirty lines, whose write-back the timed kernel would pay
/// for. Twice the cache's size is read, since lines are not replaced in strict order.
void CudaStopwatch::flushCache() const {
  CUdeviceptr argument = flushBuffer;
  void *arguments = &argument;
  check(context.driver.launch(flush, flushBlocks, 1, 1, flushThreads, 1, 1, 0, context.stream,
                              &arguments, nullptr),
        "flushing L2");
}

double CudaStopwatch::clockMhz() const {
  return 1e3 * static_cast<double>(mailbox->cycles) / static_cast<double>(mailbox->nanoseconds);
}

std::optional<Micros> CudaStopwatch::time(const std::function<void()> &enqueue, CacheMode cache) {
  const CudaDriver &driver = context.driver;
  if (cache == CacheMode::Cold)
    flushCache();
  context.finish();

  mailbox->released = 0;
  mailbox->gaveUp = 0;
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

  if (mailbox->gaveUp != 0 || wasThrottled())
    return std::nullopt;
  float milliseconds = 0;
  check(driver.elapsedTime(&milliseconds, start, stop), "timing");
  return Micros(1e3 * milliseconds);
}

/// A clock that stays low through several pauses has been set so, and becomes the usual one.
bool CudaStopwatch::wasThrottled() {
  const double hertz = 1e6 * clockMhz();
  if (hertz < 0.75 * usualHertz && ++throttledInARow <= 5)
    return true;
  usualHertz = throttledInARow > 5 ? hertz : std::max(usualHertz, std::min(hertz, ratedHertz));
  throttledInARow = 0;
  return false;
}

} // namespace tiletune
