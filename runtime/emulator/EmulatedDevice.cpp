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
  EmulatedKernel(Kernel kernel, std::vector<Argument> arguments, int capability)
      : kernel(std::move(kernel)), arguments(std::move(arguments)), capability(capability) {}

  void run() override { result = emulateKernel(kernel, arguments, capability); }
  std::optional<Micros> time(CacheMode) override { cannotTime(); }
  Checked findings() const override { return result; }

private:
  Kernel kernel;
  std::vector<Argument> arguments;
  int capability;
  Checked result;
};

class EmulatedDevice final : public Device {
public:
  explicit EmulatedDevice(const std::string &arch)
      : description{.name = "GPU emulator", .machine = {Target::Cuda, arch}, .isEmulated = true} {}

  const DeviceInfo &info() const override { return description; }
  /// It would disturb a measurement on the CPU.
  std::string identity() const override { return cpuIdentity; }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override { return allocateOnHost(bytes); }

  std::unique_ptr<Runnable> load(const Kernel &kernel, std::vector<Argument> arguments) override {
    const GpuInfo gpu = gpuInfoOf(description.machine.arch);
    for (const Launch &launch : kernel.launches)
      checkLimits(launch,
                  {gpu.maxGrid, gpu.maxBlock, gpu.maxThreadsPerBlock, gpu.maxSharedBytesPerBlock});
    return std::make_unique<EmulatedKernel>(kernel, std::move(arguments), gpu.capability);
  }

  std::unique_ptr<Runnable> loadCopy(Address, Address, std::size_t) override { cannotTime(); }
  std::unique_ptr<Runnable> loadNothing() override { cannotTime(); }

private:
  DeviceInfo description;
};

} // namespace

std::unique_ptr<Device> openEmulatedDevice(const std::string &arch) {
  return std::make_unique<EmulatedDevice>(arch);
}

} // namespace tiletune::inline runtime_emulator
