// cpu-peers THREADS [SPACE]: times the stored CPU winners beside OpenBLAS, oneDNN and memcpy, on
// the same buffers and threads, from a cold cache. The database is $TUNE_DB, else tune.db.

#include "benchmarks/CpuLibraries.h"
#include "benchmarks/Ratios.h"
#include "core/Error.h"
#include "runtime/cpu/CacheEvictor.h"
#include "runtime/cpu/CpuDevice.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace tiletune {
namespace {

using namespace std::chrono_literals;

/// A repetition reports the median of the runs that fit in a tenth of a second, and of three at
/// least.
void add(const std::string &name, const std::function<Seconds()> &time) {
  const auto repetition = [time](benchmark::State &state) {
    while (state.KeepRunning()) {
      // The threads of whoever ran last stop spinning.
      std::this_thread::sleep_for(40ms);
      time();
      std::vector<Seconds> times;
      for (const Seconds end = steadyNow() + 100ms; times.size() < 3 || steadyNow() < end;)
        times.push_back(time());
      std::ranges::sort(times);
      state.SetIterationTime(times[times.size() / 2].count());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), repetition)
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(9)
      ->Unit(benchmark::kMicrosecond);
}

class Contests {
public:
  explicit Contests(int threads) : device(openCpuDevice(threads)) {
    if (device->info().threads != threads)
      throw InputError(fmt::format("this machine has only {} threads", device->info().threads));
  }

  /// Checks the winner and its peers, and registers them. Returns their ratio.
  Ratio enter(const Workload &work) {
    std::vector<Argument> arguments;
    for (const std::vector<std::byte> &contents : work.data) {
      arguments.push_back(allocate(contents.size()));
      buffers.back().write(0, contents);
    }
    HostMemory &output = buffers.back();
    std::vector<Argument> withWorkspace = arguments;
    withWorkspace.push_back(allocate(work.kernel.workspaceBytes));
    addRunnable(work.label + "/winner", device->load(work.kernel, withWorkspace));
    work.check(output.bytes(), "the winner");

    Ratio ratio{work.label, work.label + "/memcpy", work.label + "/winner"};
    if (!work.multiplies()) {
      const auto half = static_cast<std::size_t>(work.bytes / 2);
      const Argument source = allocate(half);
      addRunnable(ratio.numerator, device->loadCopy(allocate(half).value, source.value, half));
      ratio.least = work.space == "transpose" ? 0.7 : 0.95;
      return ratio;
    }
    ratio.others = addLibraries(work, arguments, output);
    ratio.numerator = ratio.others.front();
    ratio.least = work.space == "matmul" ? 0.85 : 0;
    ratio.group = work.space;
    ratio.leastMean = work.space == "matmul" ? 1.0 : 0.8;
    return ratio;
  }

private:
  /// Fresh pages all map to one page of zeros, which would flatter reading them.
  Argument allocate(std::size_t bytes) {
    buffers.emplace_back(std::max<std::size_t>(bytes, 1)).fill(0, bytes, std::byte{1});
    return {buffers.back().address(), bytes};
  }

  static void addRunnable(const std::string &name, const std::shared_ptr<Runnable> &runnable) {
    runnable->run();
    add(name, [runnable] { return Seconds(runnable->time(CacheMode::Cold).value_or(Micros())); });
  }

  std::vector<std::string>
  addLibraries(const Workload &work, const std::vector<Argument> &arguments, HostMemory &output) {
    const std::vector<std::byte> ours(output.bytes().begin(), output.bytes().end());
    std::vector<float *> operands(arguments.size());
    std::ranges::transform(arguments, operands.begin(), [](const Argument &argument) {
      return reinterpret_cast<float *>(argument.value); // NOLINT(performance-no-int-to-ptr)
    });
    std::vector<std::string> names;
    for (const LibraryCall &call : libraryCalls(work, operands)) {
      output.write(0, work.data.back());
      call.run();
      work.compare(ours, output.bytes(), call.name);
      names.push_back(work.label + "/" + call.name);
      add(names.back(), [this, arguments, call] {
        evictor.evict(arguments);
        if (call.name != "OpenBLAS")
          wakeLibraries();
        const Seconds start = steadyNow();
        call.run();
        return steadyNow() - start;
      });
    }
    return names;
  }

  std::unique_ptr<Device> device;
  ThreadPool alone{1};
  CacheEvictor evictor{alone, static_cast<std::size_t>(device->info().cacheBytes)};
  std::deque<HostMemory> buffers;
};

int run(int argc, char **argv) {
  const int threads =
      argc > 1 ? std::atoi(argv[1]) : 0; // NOLINT(bugprone-unchecked-string-to-number-conversion)
  if (threads < 1)
    throw InputError("usage: cpu-peers THREADS [SPACE] [Google Benchmark's options]");
  const int words = argc > 2 && argv[2][0] != '-' ? 2 : 1;
  Contests contests(threads);
  benchmark::AddCustomContext("peers", setUpLibraries(threads));
  std::vector<Ratio> ratios;
  for (const Workload &work : loadWorkloads({.space = words == 2 ? argv[2] : "",
                                             .target = "cpu",
                                             .cache = "cold",
                                             .threads = threads}))
    if (!work.multiplies() || work.operands[0].type == ElementType::F32)
      ratios.push_back(contests.enter(work));
  argv[words] = argv[0];
  const int status = runAndCompare(argc - words, argv + words, ratios);
  benchmark::ClearRegisteredBenchmarks();
  return status;
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("cpu-peers", [&] { return tiletune::run(argc, argv); });
}
