// Times the stored CUDA winners beside cuMemcpyDtoD and cuBLAS, in plain event loops that share
// nothing with the runner's stopwatch. The database is $TUNE_DB, else tune.db.

#include "benchmarks/Cublas.h"
#include "benchmarks/Ratios.h"
#include "core/Error.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

namespace tiletune {
namespace {

class EventLoop {
public:
  explicit EventLoop(const CudaContext &context) : context(context) {
    check(context.driver.createEvent(&start, CU_EVENT_DEFAULT), "making an event");
    check(context.driver.createEvent(&stop, CU_EVENT_DEFAULT), "making an event");
  }

  void add(const std::string &name, const std::function<void()> &enqueue) const {
    benchmark::RegisterBenchmark(name.c_str(),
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
  Seconds time(const std::function<void()> &enqueue) const {
    for (CUevent event : {start, stop}) {
      enqueue();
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

class Contests {
public:
  /// Checks the winner and its peer, and registers them.
  void enter(const Workload &work) {
    std::vector<CUdeviceptr> buffers;
    for (const std::vector<std::byte> &contents : work.data) {
      buffers.push_back(allocate(contents.size()));
      upload(buffers.back(), contents);
    }
    const CUdeviceptr output = buffers.back();
    buffers.push_back(allocate(work.kernel.workspaceBytes));
    const std::string name = work.label + "/winner";
    const std::function<void()> winner = load(work.kernel, buffers);
    winner();
    const std::vector<std::byte> ours = download(output, work);
    work.check(ours, "the winner");
    loop.add(name, winner);

    if (work.space == "copy3d") {
      stored[work.label] = Seconds(work.storedTime).count();
      ratios.push_back({work.label + " by tune's clock", work.label, name, 0.98, 1.02});
    }
    if (!work.multiplies()) {
      addCopy(work);
      return;
    }
    if (!cublas)
      cublas = std::make_unique<Cublas>(context);
    ratios.push_back({work.label, work.label + "/cuBLAS", name,
                      work.operands[0].type == ElementType::F16 ? 0.55 : 0});
    if (!cublas->complaint().empty()) {
      ratios.back().obstacle = cublas->complaint();
      return;
    }
    upload(output, work.data.back());
    const auto peer = [this, &work, buffers] { cublas->multiply(work, buffers); };
    peer();
    work.compare(ours, download(output, work), "cuBLAS");
    loop.add(ratios.back().numerator, peer);
  }

  std::vector<Ratio> ratios;
  std::map<std::string, double> stored; ///< The seconds that `tune` measured.

private:
  CUdeviceptr allocate(std::size_t bytes) const {
    CUdeviceptr buffer = 0;
    check(context.driver.allocate(&buffer, std::max<std::size_t>(bytes, 1)), "allocating");
    return buffer;
  }

  void upload(CUdeviceptr buffer, Bytes contents) const {
    check(context.driver.copyToDevice(buffer, contents.data(), contents.size()), "copying");
  }

  std::vector<std::byte> download(CUdeviceptr output, const Workload &work) const {
    std::vector<std::byte> contents(work.operands.back().bytes());
    context.finish();
    check(context.driver.copyToHost(contents.data(), output, contents.size()), "copying");
    return contents;
  }

  std::function<void()> load(const Kernel &kernel, std::vector<CUdeviceptr> buffers) const {
    const CudaDriver &driver = context.driver;
    CUmodule module = nullptr;
    check(driver.loadModule(&module, kernel.code.data()), "loading the winner");
    std::vector<CUfunction> functions;
    for (const Launch &launch : kernel.launches) {
      check(driver.getFunction(&functions.emplace_back(), module, launch.function.c_str()),
            "loading the winner");
      check(driver.setFunctionAttribute(functions.back(),
                                        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        static_cast<int>(launch.dynamicSharedBytes)),
            "loading the winner");
    }
    return [this, &kernel, functions, buffers = std::move(buffers)]() mutable {
      for (std::size_t i = 0; i < functions.size(); ++i) {
        const Launch &launch = kernel.launches[i];
        std::vector<void *> parameters;
        parameters.reserve(launch.operands.size());
        for (const int operand : launch.operands)
          parameters.push_back(&buffers.at(operand));
        check(context.driver.launch(functions[i], launch.grid[0], launch.grid[1], launch.grid[2],
                                    launch.block[0], launch.block[1], launch.block[2],
                                    launch.dynamicSharedBytes, context.stream, parameters.data(),
                                    nullptr),
              "launching");
      }
    };
  }

  /// A copy that reads and writes as many bytes as the workload.
  void addCopy(const Workload &work) {
    const auto half = static_cast<std::size_t>(work.bytes / 2);
    const CUdeviceptr source = allocate(half);
    const CUdeviceptr target = allocate(half);
    check(context.driver.fill(source, 0x5a, half, context.stream), "filling");
    ratios.push_back({work.label, work.label + "/cuMemcpyDtoD", work.label + "/winner",
                      work.space == "copy3d" ? 0.97 : 0.9});
    loop.add(ratios.back().numerator, [=, this] {
      check(context.driver.copyOnDevice(target, source, half, context.stream), "copying");
    });
  }

  CudaContext context;
  EventLoop loop{context};
  std::unique_ptr<Cublas> cublas;
};

bool hasPeer(const Workload &work) {
  const bool sumsInF32 = work.operands.back().type == ElementType::F32;
  return !work.multiplies() || (work.space == "matmul" && sumsInF32);
}

int run(int argc, char **argv) {
  Contests contests;
  const std::vector<Workload> workloads = loadWorkloads({.target = "cuda", .cache = "cold"});
  for (const Workload &work : workloads)
    if (hasPeer(work))
      contests.enter(work);
  return runAndCompare(argc, argv, contests.ratios, contests.stored);
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("gpu-peers", [&] { return tiletune::run(argc, argv); });
}
