#pragma once

#include "runtime/cuda/CudaDriver.h"

namespace tiletune::inline runtime_cuda {

/// One of the visible GPUs, with one stream. It lasts until the process ends.
struct CudaContext {
  CudaDriver driver;
  CUdevice device = 0;
  /// A blocking stream, so that it is ordered with the synchronous copies.
  CUstream stream = nullptr;

  explicit CudaContext(int ordinal = 0) {
    check(driver.getDevice(&device, ordinal), "choosing a GPU");
    CUcontext context = nullptr;
    check(driver.retainContext(&context, device), "opening the GPU");
    check(driver.setContext(context), "opening the GPU");
    check(driver.createStream(&stream, CU_STREAM_DEFAULT), "making a stream");
  }

  int attribute(CUdevice_attribute which) const { return driver.attribute(which, device); }

  /// A kernel's faults arrive here, not at its launch.
  void finish() const { check(driver.synchronize(stream), "running on the GPU"); }
};

} // namespace tiletune::inline runtime_cuda
