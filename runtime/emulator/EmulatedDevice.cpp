#include "runtime/emulator/EmulatedDevice.h"

#include "core/Error.h"
#include "core/TargetTable.h"
#include "core/process/DeviceLock.h"
#include "runtime/device/LaunchLimits.h"
#include "runtime/emulator/KernelCheck.h"
#include "runtime/host/HostMemory.h"

namespace tiletune::inline runtime_emulator {
namespace {

[[noreturn]] void cannotTime() { throw EnvironmentError("the GPU emulator measures no times"); }

class EmulatedKernel final : public Runnable {
public:
  EmulatedKernel(std::shared_ptr<KernelCheck> check, std::vector<Argument> arguments)
      : check(std::move(check)), arguments(std::move(arguments)) {}

  void run() override { result = check->run(arguments); }
  void runAgain() override { check->runAgain(arguments); }
  std::optional<Micros> time(CacheMode) override { cannotTime(); }
  Checked findings() const override { return result; }

private:
  std::shared_ptr<KernelCheck> check;
  std::vector<Argument> arguments;
  Checked result;
};

class EmulatedDevice final : public Device {
public:
  EmulatedDevice(const std::string &arch, EmulationOptions options)
      : description{.name = "GPU emulator", .machine = {Target::Cuda, arch}, .isEmulated = true},
        options(std::move(options)) {}

  const DeviceInfo &info() const override { return description; }
  /// It would disturb a measurement on the CPU.
  std::string identity() const override { return cpuIdentity; }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override { return allocateOnHost(bytes); }

  std::unique_ptr<Runnable> load(const Kernel &kernel, std::vector<Argument> arguments) override {
    const GpuInfo gpu = gpuInfoOf(description.machine.arch);
    for (const Launch &launch : kernel.launches)
      checkLimits(launch,
                  {gpu.maxGrid, gpu.maxBlock, gpu.maxThreadsPerBlock, gpu.maxSharedBytesPerBlock});
    if (!last || !last->isFor(kernel))
      last = std::make_shared<KernelCheck>(kernel, gpu.capability, options);
    return std::make_unique<EmulatedKernel>(last, std::move(arguments));
  }

  std::unique_ptr<Runnable> loadCopy(Address, Address, std::size_t) override { cannotTime(); }
  std::unique_ptr<Runnable> loadNothing() override { cannotTime(); }

private:
  DeviceInfo description;
  EmulationOptions options;
  std::shared_ptr<KernelCheck> last; ///< A kernel is loaded anew for each dataset.
};

} // namespace

std::unique_ptr<Device> openEmulatedDevice(const std::string &arch, bool allBlocks,
                                           std::function<void()> alive) {
  return std::make_unique<EmulatedDevice>(arch, EmulationOptions{allBlocks, std::move(alive)});
}

} // namespace tiletune::inline runtime_emulator
