#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

namespace tiletune::inline runtime_cuda {

// Each function with the version of its signature. Asking for the newest would, for some, give a
// function with other arguments.
#define TILETUNE_CUDA_FUNCTIONS(F)                                                                 \
  F(cuCtxGetCurrent, 4000, getContext)                                                             \
  F(cuCtxGetDevice, 2000, getContextDevice)                                                        \
  F(cuCtxGetId, 12000, getContextId)                                                               \
  F(cuCtxSetCurrent, 4000, setContext)                                                             \
  F(cuDeviceGet, 2000, getDevice)                                                                  \
  F(cuDeviceGetAttribute, 2000, getDeviceAttribute)                                                \
  F(cuDeviceGetCount, 2000, countDevices)                                                          \
  F(cuDeviceGetName, 2000, getDeviceName)                                                          \
  F(cuDeviceGetUuid, 11040, getDeviceUuid)                                                         \
  F(cuDevicePrimaryCtxRelease, 11000, releaseContext)                                              \
  F(cuDevicePrimaryCtxRetain, 7000, retainContext)                                                 \
  F(cuEventCreate, 2000, createEvent)                                                              \
  F(cuEventElapsedTime, 2000, elapsedTime)                                                         \
  F(cuEventRecord, 2000, recordEvent)                                                              \
  F(cuFuncGetAttribute, 2020, getFunctionAttribute)                                                \
  F(cuFuncSetAttribute, 9000, setFunctionAttribute)                                                \
  F(cuLaunchKernel, 4000, launch)                                                                  \
  F(cuMemAlloc, 3020, allocate)                                                                    \
  F(cuMemFree, 3020, release)                                                                      \
  F(cuMemHostAlloc, 2020, allocateMapped)                                                          \
  F(cuMemHostGetDevicePointer, 3020, getMappedAddress)                                             \
  F(cuMemcpyDtoDAsync, 3020, copyOnDevice)                                                         \
  F(cuMemcpyDtoH, 3020, copyToHost)                                                                \
  F(cuMemcpyHtoD, 3020, copyToDevice)                                                              \
  F(cuMemsetD8Async, 3020, fill)                                                                   \
  F(cuModuleGetFunction, 2000, getFunction)                                                        \
  F(cuModuleLoadData, 2000, loadModule)                                                            \
  F(cuModuleUnload, 2000, unloadModule)                                                            \
  F(cuPointerGetAttribute, 4000, getPointerAttribute)                                              \
  F(cuStreamCreate, 2000, createStream)                                                            \
  F(cuStreamGetCtx, 9020, getStreamContext)                                                        \
  F(cuStreamSynchronize, 2000, synchronize)                                                        \
  F(cuTensorMapEncodeTiled, 12000, encodeTensorMap)

/// libcuda.so.1, loaded at run time and initialized.
struct CudaDriver {
  /// Throws EnvironmentError if there is no driver for CUDA 12 or later, or no GPU.
  CudaDriver();

  int attribute(CUdevice_attribute which, CUdevice device) const;

  int version = 0; ///< As in 13000.
#define TILETUNE_MEMBER(name, since, member) PFN_##name##_v##since member = nullptr;
  TILETUNE_CUDA_FUNCTIONS(TILETUNE_MEMBER)
#undef TILETUNE_MEMBER
};

/// Throws DeviceFailure for an error that ends the process's use of CUDA, and EnvironmentError for
/// any other. `what` names the failed step.
void check(CUresult result, const char *what);
/// The same for a step whose outcome depends on the candidate: errors that can be its fault throw
/// KernelFailure.
void checkKernelStep(CUresult result, const char *what);

} // namespace tiletune::inline runtime_cuda
