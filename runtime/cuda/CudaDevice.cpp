#include "runtime/cuda/CudaDevice.h"

#include "core/TargetTable.h"
#include "runtime/cuda/CudaProgram.h"
#include "runtime/cuda/CudaTimer.h"
#include "runtime/cuda/NvmlMonitor.h"
#include "runtime/device/LaunchLimits.h"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <regex>

namespace tiletune::inline runtime_cuda {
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
  CudaRunnable(const CudaContext &context, CudaTimer &timer, std::function<void()> enqueue)
      : context(context), timer(timer), enqueue(std::move(enqueue)) {}

  void run() override {
    enqueue();
    context.finish();
  }

  std::optional<Micros> time(CacheMode cache) override { return timer.time(enqueue, cache); }
  double clockMhz() const override { return timer.clockMhz(); }

private:
  const CudaContext &context;
  CudaTimer &timer;
  std::function<void()> enqueue;
};

/// A program with its arguments.
class BoundProgram {
public:
  BoundProgram(CudaProgram program, std::vector<Argument> arguments)
      : program(std::move(program)), arguments(std::move(arguments)) {
    for (Argument &argument : this->arguments)
      values.push_back(&argument.value);
  }

  void enqueue(CUstream stream) const {
    const CUresult result = program.enqueue(values, stream);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      throw OutOfMemory("launching the kernel: the GPU has no room for the local memory of its "
                        "threads (CUDA error 2); if another program had filled the GPU, run again "
                        "with --retry over_limit");
    checkKernelStep(result, "launching the kernel");
  }

private:
  CudaProgram program;
  std::vector<Argument> arguments;
  std::vector<void *> values;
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
  info.machine = {
      Target::Cuda,
      archOfCapability((10 * context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                       context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR))};
  info.cacheBytes = context.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  info.multiprocessors = context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  // Two transfers a cycle; the clock is in kHz and the bus in bits.
  info.peakBytesPerSecond = 2e3 * context.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                            context.attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  return info;
}

LaunchLimits launchLimitsOf(const CudaContext &context) {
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
    auto program = std::make_shared<BoundProgram>(
        CudaProgram(context.driver, moduleOf(kernel.code), kernel.launches), std::move(arguments));
    return bind([this, program] { program->enqueue(context.stream); });
  }

  std::unique_ptr<Runnable> loadCopy(Address to, Address from, std::size_t bytes) override {
    return bind([this, to, from, bytes] {
      check(context.driver.copyOnDevice(to, from, bytes, context.stream), "copying on the GPU");
    });
  }

  std::unique_ptr<Runnable> loadNothing() override {
    return bind([this] { timer.enqueueNothing(); });
  }

  std::vector<std::unique_ptr<Runnable>> loadTransfers(Transfer transfer, Address buffer,
                                                       std::size_t bytes) override {
    std::vector<std::unique_ptr<Runnable>> ways;
    if (transfer == Transfer::Read)
      ways.push_back(bind([=, this] { timer.enqueueRead(buffer, bytes); }));
    else if (transfer == Transfer::Write)
      ways.push_back(bind([=, this] {
        check(context.driver.fill(buffer, 1, bytes, context.stream), "filling a buffer");
      }));
    else
      ways.push_back(loadCopy(buffer + (bytes / 2), buffer, bytes / 2));
    // The driver may load its own kernel at the first use.
    ways[0]->run();
    return ways;
  }

  /// It is the rated peak, at the highest clock.
  double findArithmeticPeak(ElementType type) override {
    return gpuInfoOf(description.machine.arch).operationsPerCycle(type) *
           description.multiprocessors * 1e3 * context.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  }

private:
  /// Code that is still loaded is not loaded again for other arguments.
  CudaModule moduleOf(const std::string &code) {
    std::erase_if(modules, [](const auto &entry) { return entry.second.expired(); });
    CudaModule module = modules[code].lock();
    if (!module)
      modules[code] = module = loadCubin(context.driver, code);
    return module;
  }

  std::unique_ptr<Runnable> bind(std::function<void()> enqueue) {
    return std::make_unique<CudaRunnable>(context, timer, std::move(enqueue));
  }

  CudaContext context;
  DeviceInfo description = describeGpu(context);
  LaunchLimits limits = launchLimitsOf(context);
  CudaTimer timer{context};
  std::array<std::uint8_t, 16> uuid = uuidOf(context);
  NvmlMonitor monitor{uuid};
  std::map<std::string, CudaModule::weak_type> modules; ///< By their code.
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

} // namespace tiletune::inline runtime_cuda
