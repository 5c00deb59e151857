#include "runtime/cuda/CudaProgram.h"

#include "runtime/device/Device.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

namespace tiletune::inline runtime_cuda {

CUresult encodeTensorMap(const CudaDriver &driver, const TensorMap &map, CUdeviceptr buffer,
                         CUtensorMap &encoded) {
  std::array<cuuint64_t, 5> sizes{};
  std::array<cuuint64_t, 5> strides{};
  std::array<cuuint32_t, 5> box{};
  constexpr std::array<cuuint32_t, 5> steps{1, 1, 1, 1, 1};
  if (std::max({map.sizes.size(), map.strides.size(), map.box.size()}) > sizes.size())
    return CUDA_ERROR_INVALID_VALUE;
  std::ranges::copy(map.sizes, sizes.begin());
  std::ranges::copy(map.strides, strides.begin());
  std::ranges::copy(map.box, box.begin());
  static_assert(CU_TENSOR_MAP_DATA_TYPE_UINT32 == 2 && CU_TENSOR_MAP_SWIZZLE_128B == 3);
  return driver.encodeTensorMap(
      &encoded, static_cast<CUtensorMapDataType>(map.dataType()), map.sizes.size(),
      std::bit_cast<void *>(buffer + map.offsetBytes), sizes.data(), strides.data(), box.data(),
      steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
      static_cast<CUtensorMapSwizzle>(map.swizzleMode()), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

CudaModule loadCubin(const CudaDriver &driver, const std::string &cubin) {
  CUmodule module = nullptr;
  checkKernelStep(driver.loadModule(&module, cubin.data()), "loading the cubin");
  return {module, driver.unloadModule};
}

CudaProgram::CudaProgram(const CudaDriver &driver, CudaModule module,
                         const std::vector<Launch> &launches)
    : driver(driver), module(std::move(module)) {
  for (const Launch &launch : launches)
    steps.push_back({launch, findFunction(launch)});
}

CUresult CudaProgram::enqueue(std::span<void *const> values, CUstream stream) const {
  std::vector<void *> parameters;
  std::vector<CUtensorMap> maps;
  for (const Step &step : steps) {
    const Launch &launch = step.launch;
    parameters.clear();
    for (const int operand : launch.operands) {
      assert(std::cmp_less(operand, values.size()));
      parameters.push_back(values[operand]);
    }
    maps.resize(launch.tensorMaps.size());
    for (std::size_t i = 0; i < maps.size(); ++i) {
      const TensorMap &map = launch.tensorMaps[i];
      const CUdeviceptr buffer = *static_cast<const CUdeviceptr *>(values[map.operand]);
      if (const CUresult result = encodeTensorMap(driver, map, buffer, maps[i]))
        return result;
      parameters.push_back(&maps[i]);
    }
    const CUresult result =
        driver.launch(step.function, launch.grid[0], launch.grid[1], launch.grid[2],
                      launch.block[0], launch.block[1], launch.block[2], launch.dynamicSharedBytes,
                      stream, parameters.data(), nullptr);
    if (result != CUDA_SUCCESS)
      return result;
  }
  return CUDA_SUCCESS;
}

CUfunction CudaProgram::findFunction(const Launch &launch) const {
  constexpr const char *what = "loading the kernel";
  CUfunction function = nullptr;
  checkKernelStep(driver.getFunction(&function, module.get(), launch.function.c_str()), what);
  int maxThreads = 0;
  check(driver.getFunctionAttribute(&maxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function),
        what);
  if (const std::int64_t threads = launch.block[0] * launch.block[1] * launch.block[2];
      threads > maxThreads)
    throw KernelFailure(Status::OverLimit,
                        fmt::format("a block has {} threads; with {} registers each, the device's "
                                    "limit is {}",
                                    threads, launch.registers, maxThreads));
  if (launch.dynamicSharedBytes > 0)
    checkKernelStep(driver.setFunctionAttribute(function,
                                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                static_cast<int>(launch.dynamicSharedBytes)),
                    what);
  return function;
}

} // namespace tiletune::inline runtime_cuda
