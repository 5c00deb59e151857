#pragma once

#include "benchmarks/Workload.h"
#include "runtime/cuda/CudaContext.h"

namespace tiletune {

/// cuBLAS, loaded at run time: it is far too large for the bundle.
class Cublas {
public:
  explicit Cublas(const CudaContext &context);

  /// Why it cannot be used; empty if it can.
  const std::string &complaint() const { return problem; }
  /// Queues C += A * B of a matmul of f16, bf16 or f32.
  void multiply(const Workload &work, std::span<const CUdeviceptr> operands) const;

private:
  using Gemm = int (*)(void *, int, int, int, int, int, const void *, CUdeviceptr, int, int,
                       CUdeviceptr, int, int, const void *, CUdeviceptr, int, int, int, int);
  std::string problem;
  void *handle = nullptr;
  Gemm gemm = nullptr;
};

} // namespace tiletune
