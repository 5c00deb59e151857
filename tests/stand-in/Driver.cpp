// The entry points of the stand-in libcuda.so.1. Each is typed from cudaTypedefs.h, and is handed
// out only for the version that it implements.

#include "tests/stand-in/StandInGpu.h"

#include <cudaTypedefs.h>
#include <fmt/format.h>

#include <cstring>
#include <elf.h>
#include <list>

namespace tiletune {
namespace {

StandInGpu &gpu() { return StandInGpu::instance(); }

struct Module {
  std::string code;
  std::list<StandInFunction> functions;
};

std::list<Module> &modules() {
  static std::list<Module> loaded;
  return loaded;
}

template <typename Body>
CUresult call(const char *name, const Body &body, const std::string &detail = "") {
  if (const CUresult error = gpu().enter(name, detail))
    return error;
  if constexpr (std::is_void_v<decltype(body())>)
    return body(), CUDA_SUCCESS;
  else
    return body();
}

/// A cubin has no length of its own; it ends with the later of its two tables.
std::string imageAt(const void *image) {
  const auto *bytes = static_cast<const char *>(image);
  if (std::memcmp(bytes, ELFMAG, SELFMAG) != 0)
    return bytes;
  Elf64_Ehdr header;
  std::memcpy(&header, bytes, sizeof header);
  return {bytes, std::max(header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize),
                          header.e_phoff + (std::size_t{header.e_phnum} * header.e_phentsize))};
}

long attribute(CUdevice_attribute which, CUdevice device) {
  const long capability = gpu().isOlder(device) ? 80 : gpu().setting("capability", 90);
  const std::map<CUdevice_attribute, long> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability % 10},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 65536},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu().setting("multiprocessors", 2)},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 4096},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, gpu().setting("grid", INT32_MAX)},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 227 * 1024}};
  return values.at(which);
}

/// A synchronous copy waits for the stream.
CUresult copyNow(void *to, const void *from, CUdeviceptr onDevice, std::size_t bytes) {
  if (!gpu().owns(onDevice, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  gpu().enter("transferred", std::to_string(bytes));
  const CUresult result = gpu().drain();
  std::memcpy(to, from, bytes);
  return result;
}

CUresult enqueueOn(CUdeviceptr address, std::size_t bytes, const std::function<void()> &work) {
  if (!gpu().owns(address, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  work();
  gpu().enqueue(15, [] {});
  return CUDA_SUCCESS;
}

using Table = std::map<std::pair<std::string, int>, void *>;

#define ENTRY(name, version, parameters, ...)                                                      \
  table[{#name, version}] = reinterpret_cast<void *>(                                              \
      PFN_##name##_v##version([] parameters { return call(#name, [&] { __VA_ARGS__; }); }))

void addDeviceEntries(Table &table) {
  ENTRY(cuCtxSetCurrent, 4000, (CUcontext));
  ENTRY(cuCtxGetId, 12000, (CUcontext, unsigned long long *id), *id = 1);
  ENTRY(cuDeviceGet, 2000, (CUdevice * device, int ordinal), return gpu().find(device, ordinal));
  ENTRY(cuDeviceGetCount, 2000, (int *count), *count = static_cast<int>(gpu().visible().size()));
  ENTRY(cuDeviceGetAttribute, 2000, (int *value, CUdevice_attribute which, CUdevice device),
        *value = static_cast<int>(attribute(which, device)));
  ENTRY(cuDeviceGetName, 2000, (char *name, int size, CUdevice device),
        std::snprintf(name, size, "%s (not a GPU)",
                      gpu().isOlder(device) ? "Older stand-in" : "Stand-in"));
  ENTRY(cuDeviceGetUuid, 11040, (CUuuid * uuid, CUdevice device),
        *uuid = {{static_cast<char>(device)}});
  ENTRY(cuDevicePrimaryCtxRetain, 7000, (CUcontext * context, CUdevice device), *context = nullptr;
        return gpu().open(device));
  ENTRY(cuStreamCreate, 2000, (CUstream * stream, unsigned), *stream = nullptr);
  ENTRY(cuStreamSynchronize, 2000, (CUstream), return gpu().drain());
  ENTRY(cuEventCreate, 2000, (CUevent * event, unsigned),
        *event = static_cast<CUevent>(gpu().keep(sizeof(double))));
  ENTRY(cuEventRecord, 2000, (CUevent event, CUstream),
        gpu().enqueue(0, [event] { *reinterpret_cast<double *>(event) = gpu().now(); }));
  ENTRY(cuEventElapsedTime, 2000, (float *milliseconds, CUevent start, CUevent stop),
        *milliseconds =
            (*reinterpret_cast<double *>(stop) - *reinterpret_cast<double *>(start)) / 1e3);
}

void addMemoryEntries(Table &table) {
  ENTRY(cuMemAlloc, 3020, (CUdeviceptr * address, std::size_t bytes),
        return gpu().allocate(address, bytes));
  ENTRY(cuMemGetInfo, 3020, (std::size_t *free, std::size_t *total), *free = gpu().freeBytes();
        *total = gpu().totalBytes());
  ENTRY(cuMemFree, 3020, (CUdeviceptr address), return gpu().release(address));
  ENTRY(cuMemHostAlloc, 2020, (void **memory, std::size_t bytes, unsigned),
        *memory = gpu().keep(bytes));
  ENTRY(cuMemHostGetDevicePointer, 3020, (CUdeviceptr * address, void *memory, unsigned),
        *address = reinterpret_cast<CUdeviceptr>(memory));
  ENTRY(cuMemcpyHtoD, 3020, (CUdeviceptr to, const void *from, std::size_t bytes),
        return copyNow(hostPointer(to), from, to, bytes));
  ENTRY(cuMemcpyDtoH, 3020, (void *to, CUdeviceptr from, std::size_t bytes),
        return copyNow(to, hostPointer(from), from, bytes));
  ENTRY(
      cuMemcpyDtoDAsync, 3020, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream),
      return enqueueOn(to, bytes, [=] { std::memcpy(hostPointer(to), hostPointer(from), bytes); }));
  ENTRY(cuMemsetD8Async, 3020, (CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream),
        return enqueueOn(to, bytes, [=] { std::memset(hostPointer(to), value, bytes); }));
}

CUresult findFunction(CUfunction *function, Module &module, const char *name) {
  if (module.code.find(name) == std::string::npos)
    return CUDA_ERROR_NOT_FOUND;
  module.functions.push_back({name, module.code});
  *function = reinterpret_cast<CUfunction>(&module.functions.back());
  return CUDA_SUCCESS;
}

CUresult launchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                      unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                      CUstream, void **parameters, void **) {
  const StandInLaunch launch{reinterpret_cast<StandInFunction *>(function),
                             {gridX, gridY, gridZ},
                             {blockX, blockY, blockZ},
                             sharedBytes,
                             parameters};
  return call(
      "cuLaunchKernel", [&] { return gpu().launch(launch); },
      fmt::format("{} {} {}", launch.function->name, fmt::join(launch.grid, "x"),
                  fmt::join(launch.block, "x")));
}

void addKernelEntries(Table &table) {
  ENTRY(cuModuleLoadData, 2000, (CUmodule * module, const void *image),
        *module = reinterpret_cast<CUmodule>(&modules().emplace_back(Module{imageAt(image)})));
  ENTRY(cuModuleUnload, 2000, (CUmodule module), modules().remove_if([&](Module &loaded) {
    return &loaded == reinterpret_cast<Module *>(module);
  }));
  ENTRY(cuModuleGetFunction, 2000, (CUfunction * function, CUmodule module, const char *name),
        return findFunction(function, *reinterpret_cast<Module *>(module), name));
  ENTRY(cuFuncGetAttribute, 2020, (int *value, CUfunction_attribute, CUfunction function),
        *value = reinterpret_cast<StandInFunction *>(function)->isCandidate()
                     ? static_cast<int>(gpu().setting("kernel-threads", 1024))
                     : 1024);
  ENTRY(cuFuncSetAttribute, 9000, (CUfunction, CUfunction_attribute, int));
  table[{"cuLaunchKernel", 4000}] =
      reinterpret_cast<void *>(PFN_cuLaunchKernel_v4000{launchKernel});
}

} // namespace
} // namespace tiletune

using tiletune::StandInGpu;

CUresult cuInit(unsigned) { return StandInGpu::instance().enter("cuInit"); }

CUresult cuDriverGetVersion(int *driverVersion) {
  *driverVersion = static_cast<int>(StandInGpu::instance().setting("version", 13000));
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t,
                          CUdriverProcAddressQueryResult *) {
  tiletune::Table table;
  tiletune::addDeviceEntries(table);
  tiletune::addMemoryEntries(table);
  tiletune::addKernelEntries(table);
  const bool missing = StandInGpu::instance().setting(std::string("missing-") + symbol) != 0;
  *pfn = missing ? nullptr : table[{symbol, cudaVersion}];
  return CUDA_SUCCESS;
}
