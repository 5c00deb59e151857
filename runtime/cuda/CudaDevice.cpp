#include "runtime/cuda/CudaDevice.h"

#include "runtime/cuda/CudaStopwatch.h"
#include "runtime/cuda/NvmlMonitor.h"
#include "runtime/device/LaunchLimits.h"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <regex>

namespace tiletune {
namespace {

class CudaMemory final : public Memory {
public:
  CudaMemory(const CudaContext &context, std::vector<std::byte> &staging, CUdeviceptr start)
      : context(context), staging(staging), start(start) {}
  CudaMemory(const CudaMemory &) = delete;
  CudaMemory &operator=(const CudaMemory &) = delete;
  ~CudaMemory() override { context.driver.release(start); }

  Address address() const override { return start; }

  void write(std::size_t offset, Bytes bytes) override {
    check(context.driver.copyToDevice(start + offset, bytes.data(), bytes.size()),
          "copying to the GPU");
  }

  void fill(std::size_t offset, std::size_t count, std::byte value) override {
    if (count > 0)
      check(context.driver.fill(start + offset, static_cast<unsigned char>(value), count,
                                context.stream),
            "filling a buffer");
  }

  void copyFrom(const Memory &source, std::size_t count) override {
    check(context.driver.copyOnDevice(start, source.address(), count, context.stream),
          "copying on the GPU");
  }

  Bytes read(std::size_t offset, std::size_t count) override {
    staging.resize(std::max(staging.size(), count));
    check(context.driver.copyToHost(staging.data(), start + offset, count), "copying from the GPU");
    return {staging.data(), count};
  }

private:
  const CudaContext &context;
  std::vector<std::byte> &staging;
  CUdeviceptr start;
};

class CudaRunnable final : public Runnable {
public:
  CudaRunnable(const CudaContext &context, CudaStopwatch &stopwatch, std::function<void()> enqueue)
      : context(context), stopwatch(stopwatch), enqueue(std::move(enqueue)) {}

  void run() override {
    enqueue();
    context.finish();
  }

  std::optional<Micros> time(CacheMode cache) override { return stopwatch.time(enqueue, cache); }
  double clockMhz() const override { return stopwatch.clockMhz(); }

private:
  const CudaContext &context;
  CudaStopwatch &stopwatch;
  std::function<void()> enqueue;
};

/// A loaded cubin and the launches that make up one run of it.
class CudaProgram {
public:
  CudaProgram(const CudaContext &context, std::shared_ptr<CUmod_st> module, const Kernel &kernel,
              std::vector<Argument> arguments)
      : context(context), arguments(std::move(arguments)), module(std::move(module)) {
    for (const Launch &launch : kernel.launches) {
      Step &step = steps.emplace_back(Step{launch, findFunction(launch)});
      for (const int operand : launch.operands)
        step.parameters.push_back(&this->arguments.at(operand).value);
    }
  }

  void enqueue() {
    for (Step &step : steps) {
      const auto &[grid, block] = std::tie(step.launch.grid, step.launch.block);
      const CUresult result = context.driver.launch(
          step.function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
          step.launch.dynamicSharedBytes, context.stream, step.parameters.data(), nullptr);
      if (result == CUDA_ERROR_OUT_OF_MEMORY)
        throw OutOfMemory(
            "launching the kernel: the GPU has no room for the local memory of its "
            "threads (CUDA error 2); if another program had filled the GPU, run again "
            "with --retry over_limit");
      checkKernelStep(result, "launching the kernel");
    }
  }

private:
  struct Step {
    Launch launch;
    CUfunction function;
    std::vector<void *> parameters;
  };

  CUfunction findFunction(const Launch &launch) const {
    constexpr const char *what = "loading the kernel";
    const CudaDriver &driver = context.driver;
    CUfunction function = nullptr;
    checkKernelStep(driver.getFunction(&function, module.get(), launch.function.c_str()), what);
    int most = 0;
    check(driver.getFunctionAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function),
          what);
    if (const std::int64_t threads = launch.block[0] * launch.block[1] * launch.block[2];
        threads > most)
      throw KernelFailure(
          Status::OverLimit,
          fmt::format("a block has {} threads; with {} registers each, the device's "
                      "limit is {}",
                      threads, launch.registers, most));
    if (launch.dynamicSharedBytes > 0)
      checkKernelStep(driver.setFunctionAttribute(function,
                                                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                  static_cast<int>(launch.dynamicSharedBytes)),
                      what);
    return function;
  }

  const CudaContext &context;
  std::vector<Argument> arguments;
  std::shared_ptr<CUmod_st> module;
  std::vector<Step> steps;
};

/// "580.65.06 (CUDA 13.0)". The driver API tells only the second part.
std::string describeDriver(int version) {
  std::string cuda = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  std::string line;
  std::getline(std::ifstream("/proc/driver/nvidia/version"), line);
  std::smatch match;
  if (std::regex_search(line, match, std::regex(R"( (\d{3,}\.[\d.]+) )")))
    return fmt::format("{} ({})", match[1].str(), cuda);
  return cuda;
}

std::string gpuName(const CudaDriver &driver, CUdevice device) {
  std::array<char, 256> name{};
  check(driver.getDeviceName(name.data(), name.size() - 1, device), "querying the GPU");
  return name.data();
}

DeviceInfo describeGpu(const CudaContext &context) {
  DeviceInfo info;
  info.name = gpuName(context.driver, context.device);
  info.cudaVersion = context.driver.version;
  info.driver = describeDriver(info.cudaVersion);
  info.machine = {Target::Cuda,
                  fmt::format("sm_{}{}",
                              context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                              context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR))};
  info.cacheBytes = context.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  info.multiprocessors = context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  // Two transfers a cycle; the clock is in kHz and the bus in bits.
  info.peakBytesPerSecond = 2e3 * context.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                            context.attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  return info;
}

LaunchLimits limitsOf(const CudaContext &context) {
  return {{context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
           context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
           context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          {context.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
           context.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
           context.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
          context.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          context.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
}

std::array<std::uint8_t, 16> uuidOf(const CudaContext &context) {
  CUuuid uuid{};
  check(context.driver.getDeviceUuid(&uuid, context.device), "querying the GPU");
  return std::bit_cast<std::array<std::uint8_t, 16>>(uuid);
}

class CudaDevice final : public Device {
public:
  explicit CudaDevice(int ordinal) : context(ordinal) {}

  const DeviceInfo &info() const override { return description; }

  std::string identity() const override { return fmt::format("gpu-{:02x}", fmt::join(uuid, "")); }
  std::vector<std::string> disturbances() const override { return monitor.disturbances(); }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    CUdeviceptr start = 0;
    const CUresult result = context.driver.allocate(&start, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      return nullptr;
    check(result, "allocating on the GPU");
    return std::make_unique<CudaMemory>(context, staging, start);
  }

  std::unique_ptr<Runnable> load(const Kernel &kernel, std::vector<Argument> arguments) override {
    for (const Launch &launch : kernel.launches)
      checkLimits(launch, limits);
    auto program =
        std::make_shared<CudaProgram>(context, moduleOf(kernel.code), kernel, std::move(arguments));
    return bind([program] { program->enqueue(); });
  }

  std::unique_ptr<Runnable> loadCopy(Address to, Address from, std::size_t bytes) override {
    return bind([this, to, from, bytes] {
      check(context.driver.copyOnDevice(to, from, bytes, context.stream), "copying on the GPU");
    });
  }

  std::unique_ptr<Runnable> loadNothing() override {
    return bind([this] { stopwatch.enqueueNothing(); });
  }

private:
  /// Code that is still loaded is not loaded again for other arguments.
  std::shared_ptr<CUmod_st> moduleOf(const std::string &code) {
    std::erase_if(modules, [](const auto &entry) { return entry.second.expired(); });
    std::shared_ptr<CUmod_st> module = modules[code].lock();
    if (!module) {
      CUmodule loaded = nullptr;
      checkKernelStep(context.driver.loadModule(&loaded, code.data()), "loading the cubin");
      modules[code] = module = {loaded, context.driver.unloadModule};
    }
    return module;
  }

  std::unique_ptr<Runnable> bind(std::function<void()> enqueue) {
    return std::make_unique<CudaRunnable>(context, stopwatch, std::move(enqueue));
  }

  CudaContext context;
  DeviceInfo description = describeGpu(context);
  LaunchLimits limits = limitsOf(context);
  CudaStopwatch stopwatch{context};
  std::array<std::uint8_t, 16> uuid = uuidOf(context);
  NvmlMonitor monitor{uuid};
  std::map<std::string, std::weak_ptr<CUmod_st>> modules; ///< By their code.
  std::vector<std::byte> staging;
};

} // namespace

std::vector<std::string> listCudaDevices() {
  const CudaDriver driver;
  int count = 0;
  check(driver.countDevices(&count), "counting the GPUs");
  std::vector<std::string> names(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    check(driver.getDevice(&device, ordinal), "counting the GPUs");
    names[ordinal] = gpuName(driver, device);
  }
  return names;
}

std::unique_ptr<Device> openCudaDevice(int ordinal) {
  return std::make_unique<CudaDevice>(ordinal);
}

} // namespace tiletune
