#include "runtime/cuda/CudaLauncher.h"

#include "runtime/cuda/CudaProgram.h"
#include "runtime/device/Device.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <set>

namespace tiletune::inline runtime_cuda {
namespace {

constexpr const char *choosingContext = "choosing a CUDA context";

/// Modules and references to primary contexts are never given up: queued work may outlast its
/// launcher, and the caller may have destroyed a context by then.
struct ProcessState {
  CudaDriver driver;
  std::mutex mutex; ///< For the rest, and for each launcher's programs.
  std::set<CUdevice> retained;
  /// By the id of the context, which unlike its handle is never reused, and the kernel's digest.
  std::map<std::pair<unsigned long long, std::string>, CudaModule> modules;
};

ProcessState &processState() {
  // Never destroyed, since the driver may shut down first.
  static auto *const state = new ProcessState;
  return *state;
}

/// Makes a context current until the end of a scope.
class ContextScope {
public:
  ContextScope(const CudaDriver &driver, CUcontext previous, CUcontext chosen)
      : driver(driver), previous(previous), switches(chosen != previous) {
    if (switches)
      check(driver.setContext(chosen), choosingContext);
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    if (switches)
      driver.setContext(previous);
  }

private:
  const CudaDriver &driver;
  CUcontext previous;
  bool switches;
};

class Launcher {
public:
  Launcher(Kernel kernel, std::vector<Operand> operands, CubinRequirements requirements)
      : kernel(std::move(kernel)), operands(std::move(operands)), needs(std::move(requirements)) {}

  void checkMachine() const {
    if (driver.version < needs.driverVersion)
      throw EnvironmentError(fmt::format(
          "the kernel was built by ptxas {}, and the driver supports only CUDA {}.{}; update it",
          needs.ptxas, driver.version / 1000, driver.version % 1000 / 10));
    int count = 0;
    check(driver.countDevices(&count), "counting the GPUs");
    for (int ordinal = 0; ordinal < count; ++ordinal)
      if (runsOn(deviceAt(ordinal)))
        return;
    refuseGpu("no visible GPU can run it");
  }

  void launch(std::span<void *const> pointers, CUstream stream) {
    std::vector<void *> addresses(pointers.begin(), pointers.end());
    std::vector<void *> values(addresses.size());
    void *buffer = nullptr;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool isOperand = i < operands.size();
      const bool isScalar = isOperand && operands[i].kind == Operand::Kind::Scalar;
      values[i] = isScalar ? addresses[i] : static_cast<void *>(&addresses[i]);
      if (isOperand && !isScalar && addresses[i])
        buffer = addresses[i];
    }
    CUcontext current = nullptr;
    check(driver.getContext(&current), choosingContext);
    const ContextScope scope(driver, current,
                             chooseContext(stream, reinterpret_cast<CUdeviceptr>(buffer), current));
    checkKernelStep(programForContext().enqueue(values, stream), "launching the kernel");
  }

private:
  CUdevice deviceAt(int ordinal) const {
    CUdevice device = 0;
    check(driver.getDevice(&device, ordinal), "choosing a GPU");
    return device;
  }

  CUdevice currentDevice() const {
    CUdevice device = 0;
    check(driver.getContextDevice(&device), choosingContext);
    return device;
  }

  bool runsOn(CUdevice device) const {
    return needs.runsOn(driver.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
                        driver.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  }

  [[noreturn]] void refuseGpu(const char *reason) const {
    throw EnvironmentError(fmt::format(
        "the kernel was tuned for compute capability {}.{}, and {}; tune it on this GPU",
        needs.major, needs.minor, reason));
  }

  /// Pinned and managed memory have a GPU too, but any other can use them.
  bool isDeviceMemory(CUdeviceptr buffer) const {
    unsigned type = 0;
    unsigned managed = 0;
    driver.getPointerAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, buffer);
    driver.getPointerAttribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, buffer);
    return type == CU_MEMORYTYPE_DEVICE && managed == 0;
  }

  /// The stream's context; else the current one, unless `buffer` is on another GPU; else the
  /// buffer's. Memory from a pool has none, and gets the primary context of its GPU.
  CUcontext chooseContext(CUstream stream, CUdeviceptr buffer, CUcontext current) const {
    CUcontext context = nullptr;
    if (stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD) {
      check(driver.getStreamContext(stream, &context), choosingContext);
      return context;
    }
    int ordinal = 0;
    const bool located =
        buffer != 0 && driver.getPointerAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                                  buffer) == CUDA_SUCCESS;
    const CUdevice device = deviceAt(located ? ordinal : 0);
    if (current && (!located || !isDeviceMemory(buffer) || currentDevice() == device))
      return current;
    if (located &&
        driver.getPointerAttribute(static_cast<void *>(&context), CU_POINTER_ATTRIBUTE_CONTEXT,
                                   buffer) == CUDA_SUCCESS &&
        context)
      return context;
    return primaryContext(device);
  }

  /// It is retained anew each time, which revives it if the caller has reset the GPU.
  CUcontext primaryContext(CUdevice device) const {
    const std::scoped_lock lock(state.mutex);
    CUcontext context = nullptr;
    check(driver.retainContext(&context, device), "opening the GPU");
    if (!state.retained.insert(device).second)
      check(driver.releaseContext(device), "opening the GPU");
    return context;
  }

  const CudaProgram &programForContext() {
    unsigned long long context = 0;
    check(driver.getContextId(nullptr, &context), choosingContext);
    const std::scoped_lock lock(state.mutex);
    if (const auto found = programs.find(context); found != programs.end())
      return found->second;
    if (!runsOn(currentDevice()))
      refuseGpu("the GPU of its stream or its operands cannot run it");
    CudaModule &module = state.modules[{context, kernel.digest()}];
    if (!module)
      module = loadCubin(driver, kernel.code);
    return programs.try_emplace(context, driver, module, kernel.launches).first->second;
  }

  ProcessState &state = processState();
  const CudaDriver &driver = state.driver;
  Kernel kernel;
  std::vector<Operand> operands;
  CubinRequirements needs;
  std::map<unsigned long long, CudaProgram> programs; ///< By the id of their context.
};

/// The kernel has been verified, so whatever goes wrong now is the environment's fault.
template <typename Action>
auto asEnvironmentErrors(const Action &action) {
  try {
    return action();
  } catch (const KernelFailure &failure) {
    throw EnvironmentError(failure.what());
  } catch (const DeviceFailure &lost) {
    throw EnvironmentError(lost.what());
  }
}

} // namespace

CudaLauncher makeCudaLauncher(const Kernel &kernel, const std::vector<Operand> &operands,
                              const CubinRequirements &requirements) {
  auto launcher = asEnvironmentErrors([&] {
    auto created = std::make_shared<Launcher>(kernel, operands, requirements);
    created->checkMachine();
    return created;
  });
  return [launcher](std::span<void *const> pointers, void *stream) {
    asEnvironmentErrors([&] { launcher->launch(pointers, static_cast<CUstream>(stream)); });
  };
}

} // namespace tiletune::inline runtime_cuda
