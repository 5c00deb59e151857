#pragma once

#include "core/Kernel.h"
#include "runtime/cuda/CudaDriver.h"

#include <memory>
#include <span>

namespace tiletune::inline runtime_cuda {

/// A loaded cubin, which is unloaded with the last reference.
using CudaModule = std::shared_ptr<CUmod_st>;

/// Loads `cubin` into the current context. Throws what checkKernelStep does.
CudaModule loadCubin(const CudaDriver &driver, const std::string &cubin);

CUresult encodeTensorMap(const CudaDriver &driver, const TensorMap &map, CUdeviceptr buffer,
                         CUtensorMap &encoded);

/// The launches that make up one run of a kernel. The module's context must be current in each
/// call.
class CudaProgram {
public:
  /// Throws what checkKernelStep does.
  CudaProgram(const CudaDriver &driver, CudaModule module, const std::vector<Launch> &launches);

  /// `values` points to each operand's device address or scalar value, and then to the workspace's
  /// address. Stops at the first launch that the driver refuses, and returns its error.
  CUresult enqueue(std::span<void *const> values, CUstream stream) const;

private:
  struct Step {
    Launch launch;
    CUfunction function;
  };

  CUfunction findFunction(const Launch &launch) const;

  const CudaDriver &driver;
  CudaModule module;
  std::vector<Step> steps;
};

} // namespace tiletune::inline runtime_cuda
