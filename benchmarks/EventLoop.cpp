#include "benchmarks/EventLoop.h"

#include <benchmark/benchmark.h>

namespace tiletune {
namespace {

// Each thread reads 16 bytes of zeros. The trap only keeps the load from being optimized away.
constexpr const char *flushPtx = R"(
.version 6.0
.target sm_50
.address_size 64

.visible .entry tiletune_flush(.param .u64 zeros) {
  .reg .pred %found;
  .reg .u32 %block, %thread;
  .reg .u64 %address, %first, %second;
  ld.param.u64 %address, [zeros];
  mov.u32 %block, %ctaid.x;
  mov.u32 %thread, %tid.x;
  mad.wide.u32 %address, %block, 4096, %address;
  mad.wide.u32 %address, %thread, 16, %address;
  ld.global.cg.v2.u64 {%first, %second}, [%address];
  setp.ne.u64 %found, %first, %second;
  @%found trap;
  ret;
}
)";
constexpr unsigned flushThreads = 256;
constexpr std::size_t flushBytesPerBlock = 4096;

} // namespace

/// One pass over twice the cache's size would flush it. Eight times takes long enough that the host
/// has queued the timed work before it ends.
EventLoop::EventLoop(const CudaContext &context)
    : context(context),
      flushBlocks(8 * (context.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) / flushBytesPerBlock)) {
  constexpr const char *what = "setting up the event loop";
  const CudaDriver &driver = context.driver;
  check(driver.createEvent(&start, CU_EVENT_DEFAULT), what);
  check(driver.createEvent(&stop, CU_EVENT_DEFAULT), what);
  CUmodule module = nullptr;
  check(driver.loadModule(&module, flushPtx), what);
  check(driver.getFunction(&flushKernel, module, "tiletune_flush"), what);
  check(driver.allocate(&flushBuffer, flushBlocks * flushBytesPerBlock), what);
  check(driver.fill(flushBuffer, 0, flushBlocks * flushBytesPerBlock, context.stream), what);
}

void EventLoop::add(const std::string &name, const std::function<void()> &enqueue,
                    const std::function<void(const std::string &)> &failed) const {
  const auto run = [this, enqueue, failed](benchmark::State &state) {
    while (state.KeepRunning()) {
      try {
        state.SetIterationTime(time(enqueue).count());
      } catch (const std::exception &error) {
        failed(error.what());
        state.SkipWithError(error.what());
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->UseManualTime()
      ->Iterations(20)
      ->Repetitions(9)
      ->Unit(benchmark::kMicrosecond);
}

void EventLoop::flush() const {
  CUdeviceptr zeros = flushBuffer;
  void *parameters = &zeros;
  check(context.driver.launch(flushKernel, flushBlocks, 1, 1, flushThreads, 1, 1, 0, context.stream,
                              &parameters, nullptr),
        "flushing L2");
}

Seconds EventLoop::time(const std::function<void()> &enqueue) const {
  flush();
  check(context.driver.recordEvent(start, context.stream), "timing");
  enqueue();
  check(context.driver.recordEvent(stop, context.stream), "timing");
  context.finish();
  float milliseconds = 0;
  check(context.driver.elapsedTime(&milliseconds, start, stop), "timing");
  return Seconds(milliseconds / 1e3);
}

} // namespace tiletune
