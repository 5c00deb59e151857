#include "runtime/cuda/CudaDriver.h"

#include "core/Error.h"
#include "runtime/device/Device.h"

#include <fmt/format.h>

#include <algorithm>
#include <dlfcn.h>

namespace tiletune::inline runtime_cuda {
namespace {

enum class Cause : std::uint8_t { Machine, Limit, Kernel, Sticky };

struct KnownError {
  int code;
  Cause cause;
  const char *meaning;
};

// A stub library cannot even name an error, so the meanings are kept here.
constexpr auto knownErrors = std::to_array<KnownError>({
    {1, Cause::Kernel, "an invalid value"},
    {2, Cause::Machine, "the GPU is out of memory; is another program using it?"},
    {34, Cause::Machine,
     "libcuda.so.1 is the Toolkit's stub; take its folder off the library path"},
    {36, Cause::Machine, "the driver is too old; update it"},
    {46, Cause::Machine, "the GPU is busy or in an exclusive compute mode"},
    {100, Cause::Machine, "no GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES"},
    {101, Cause::Machine, "there is no such GPU; check --devices and CUDA_VISIBLE_DEVICES"},
    {200, Cause::Machine, "the driver refuses the cubin; it may be older than ptxas"},
    {209, Cause::Machine, "the code is for another architecture"},
    {214, Cause::Machine, "an uncorrectable memory error; the GPU needs a reset"},
    {218, Cause::Machine, "the driver refuses the PTX"},
    {221, Cause::Machine, "the driver's PTX compiler library is missing"},
    {222, Cause::Machine, "the driver is older than the toolchain; update it"},
    {223, Cause::Machine, "compiling PTX is disabled; unset CUDA_DISABLE_PTX_JIT"},
    {226, Cause::Sticky, "a contained error"},
    {700, Cause::Sticky, "an illegal memory access"},
    {701, Cause::Limit, "too many registers or threads for one block"},
    {702, Cause::Sticky, "the display's watchdog stopped the kernel"},
    {710, Cause::Sticky, "an assertion failed"},
    {714, Cause::Sticky, "a stack error"},
    {715, Cause::Sticky, "an illegal instruction"},
    {716, Cause::Sticky, "a misaligned address"},
    {717, Cause::Sticky, "an address in the wrong memory space"},
    {718, Cause::Sticky, "an invalid program counter"},
    {719, Cause::Sticky, "the kernel failed"},
    {721, Cause::Sticky, "tensor memory was not freed"},
    {802, Cause::Machine, "the system is not ready; is the fabric manager running?"},
    {803, Cause::Machine, "libcuda.so.1 does not match the kernel module; reboot or reinstall"},
    {804, Cause::Machine, "the forward-compatibility library does not support this GPU"},
    {810, Cause::Sticky, "the MPS server ended this client"},
    {911, Cause::Sticky, "an external device failed"},
});

KnownError classify(CUresult result) {
  const auto *found = std::ranges::find(knownErrors, static_cast<int>(result), &KnownError::code);
  return found == knownErrors.end() ? KnownError{result, Cause::Machine, "the driver failed"}
                                    : *found;
}

std::string explain(const KnownError &error, const char *what) {
  return fmt::format("{}: {} (CUDA error {})", what, error.meaning, error.code);
}

template <typename Function>
Function findExport(void *library, const char *name) {
  void *address = dlsym(library, name);
  if (!address)
    throw EnvironmentError(
        fmt::format("the NVIDIA driver lacks {}; install driver 525 or later (CUDA 12)", name));
  return reinterpret_cast<Function>(address);
}

} // namespace

void check(CUresult result, const char *what) {
  if (result == CUDA_SUCCESS)
    return;
  const KnownError error = classify(result);
  if (error.cause == Cause::Sticky)
    throw DeviceFailure(explain(error, what));
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    throw DeviceFull(explain(error, what));
  throw EnvironmentError(explain(error, what));
}

void checkKernelStep(CUresult result, const char *what) {
  const KnownError error = classify(result);
  if (error.cause == Cause::Limit || error.cause == Cause::Kernel)
    throw KernelFailure(error.cause == Cause::Limit ? Status::OverLimit : Status::Crashed,
                        explain(error, what));
  check(result, what);
}

CudaDriver::CudaDriver() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    throw EnvironmentError(fmt::format(
        "no NVIDIA driver was found ({}); on a machine with a GPU, install driver 525 or later",
        dlerror()));
  check(findExport<PFN_cuInit_v2000>(library, "cuInit")(0), "starting CUDA");
  check(findExport<PFN_cuDriverGetVersion_v2020>(library, "cuDriverGetVersion")(&version),
        "reading the driver's version");
  const auto getAddress = findExport<PFN_cuGetProcAddress_v12000>(library, "cuGetProcAddress_v2");
  const auto find = [&](const char *name, int since) {
    void *address = nullptr;
    CUdriverProcAddressQueryResult status{};
    // It can report success and give nothing.
    if (getAddress(name, &address, since, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &status) !=
            CUDA_SUCCESS ||
        !address)
      throw EnvironmentError(fmt::format("the NVIDIA driver lacks {}; update it", name));
    return address;
  };
#define TILETUNE_FIND(name, since, member)                                                         \
  member = reinterpret_cast<PFN_##name##_v##since>(find(#name, since));
  TILETUNE_CUDA_FUNCTIONS(TILETUNE_FIND)
#undef TILETUNE_FIND
}

int CudaDriver::attribute(CUdevice_attribute which, CUdevice device) const {
  int value = 0;
  check(getDeviceAttribute(&value, which, device), "querying the GPU");
  return value;
}

} // namespace tiletune::inline runtime_cuda
