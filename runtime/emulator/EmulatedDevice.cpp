#include "runtime/emulator/EmulatedDevice.h"

#include "core/Error.h"
#include "core/process/DeviceLock.h"
#include "runtime/device/LaunchLimits.h"
#include "runtime/emulator/KernelCheck.h"
#include "runtime/host/HostMemory.h"

namespace tiletune {
namespace {

[[noreturn]] void cannotTime() { throw EnvironmentError("the GPU emulator measures no times"); }

LaunchLimits limitsOf(const std::string &arch) {
  std::int64_t sharedKibibytes = 227;
  for (const auto &[prefix, size] : {std::pair("sm_7", 96),
                                     {"sm_75", 64},
                                     {"sm_8", 99},
                                     {"sm_80", 163},
                                     {"sm_87", 163},
                                     {"sm_12", 99}})
    sharedKibibytes = arch.starts_with(prefix) ? size : sharedKibibytes;
  return {{INT32_MAX, 65535, 65535}, {1024, 1024, 64}, 1024, sharedKibibytes * 1024};
}

/// 90 for "sm_90a". Only an architecture that LLVM knows gets as far as running a kernel.
int capabilityOf(const std::string &arch) { return std::stoi(arch.substr(arch.find('_') + 1)); }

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
    for (const Launch &launch : kernel.launches)
      checkLimits(launch, limitsOf(description.machine.arch));
    return std::make_unique<EmulatedKernel>(kernel, std::move(arguments),
                                            capabilityOf(description.machine.arch));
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

} // namespace tiletune
