// Times copy3d's stored CUDA winner and cuMemcpyDtoD in plain event loops, which share nothing with
// the runner's stopwatch. The database is $TUNE_DB, else tune.db.

#include "benchmarks/Ratios.h"
#include "core/Error.h"
#include "core/Process.h"
#include "results/Queries.h"
#include "runtime/cuda/CudaContext.h"

#include <benchmark/benchmark.h>

namespace tiletune {
namespace {

class EventLoop {
public:
  explicit EventLoop(const CudaContext &context) : context(context) {
    check(context.driver.createEvent(&start, CU_EVENT_DEFAULT), "making an event");
    check(context.driver.createEvent(&stop, CU_EVENT_DEFAULT), "making an event");
  }

  void add(const char *name, const std::function<CUresult()> &enqueue) const {
    benchmark::RegisterBenchmark(name,
                                 [this, enqueue](benchmark::State &state) {
                                   while (state.KeepRunning())
                                     state.SetIterationTime(time(enqueue).count());
                                 })
        ->UseManualTime()
        ->Iterations(20)
        ->Repetitions(9)
        ->Unit(benchmark::kMicrosecond);
  }

private:
  /// The untimed first run keeps the GPU busy while the timed one is queued.
  Seconds time(const std::function<CUresult()> &enqueue) const {
    for (CUevent event : {start, stop}) {
      check(enqueue(), "launching");
      check(context.driver.recordEvent(event, context.stream), "timing");
    }
    context.finish();
    float milliseconds = 0;
    check(context.driver.elapsedTime(&milliseconds, start, stop), "timing");
    return Seconds(milliseconds / 1e3);
  }

  const CudaContext &context;
  CUevent start = nullptr;
  CUevent stop = nullptr;
};

int run(int argc, char **argv) {
  const CudaContext context;
  const CudaDriver &driver = context.driver;
  Database database(environmentVariable("TUNE_DB").value_or("tune.db"), Database::Mode::Read);
  TrialReport winner;
  forEachWinner(database, {.space = "copy3d", .target = "cuda", .cache = "cold"},
                [&](const TrialReport &report) { winner = report; });
  if (!winner.trial.time)
    throw InputError("the database has no CUDA winner of copy3d; run `tune --space copy3d.json`");
  const Kernel kernel = loadKernel(database, winner.trial.kernel);
  const Launch &launch = kernel.launches.at(0);

  const auto bytes = static_cast<std::size_t>(winner.study.bytes / 2);
  std::array<CUdeviceptr, 2> buffers{};
  for (CUdeviceptr &buffer : buffers) {
    check(driver.allocate(&buffer, bytes), "allocating");
    check(driver.fill(buffer, 0x5a, bytes, context.stream), "filling");
  }
  std::vector<void *> parameters;
  parameters.reserve(launch.operands.size());
  for (const int operand : launch.operands)
    parameters.push_back(&buffers.at(operand));
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(driver.loadModule(&module, kernel.code.data()), "loading the winner");
  check(driver.getFunction(&function, module, launch.function.c_str()), "loading the winner");

  const EventLoop loop(context);
  loop.add("copy3d/winner", [&] {
    return driver.launch(function, launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0],
                         launch.block[1], launch.block[2], 0, context.stream, parameters.data(),
                         nullptr);
  });
  loop.add("copy3d/cuMemcpyDtoD",
           [&] { return driver.copyOnDevice(buffers[1], buffers[0], bytes, context.stream); });
  return runAndCompare(
      argc, argv,
      {{"copy3d: cuMemcpyDtoD's time over the winner's", "copy3d/cuMemcpyDtoD", "copy3d/winner",
        0.97},
       {"copy3d: tune's time over the event loop's", "stored", "copy3d/winner", 0.98, 1.02}},
      {{"stored", Seconds(winner.trial.median()).count()}});
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("gpu-peers", [&] { return tiletune::run(argc, argv); });
}
