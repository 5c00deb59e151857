// The entry points of the stand-in libcuda.so.1. Each is typed from cudaTypedefs.h, and is handed
// out only for the version that it implements.

#include "runtime/emulator/machine/EncodedTensorMap.h"
#include "tests/stand-in/StandInGpu.h"

#include <cudaTypedefs.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>

namespace tiletune {
namespace {

StandInGpu &gpu() { return StandInGpu::instance(); }
StandInContext &context() { return StandInContexts::requireCurrent(); }

CUcontext handleOf(const StandInContext *context) {
  return reinterpret_cast<CUcontext>(const_cast<StandInContext *>(context));
}

struct Event {
  enum class State : std::uint8_t { New, Queued, Reached };
  State state;
  double microseconds;
};

std::mutex &driverMutex() {
  static std::mutex mutex;
  return mutex;
}

template <typename Body>
CUresult call(const char *name, const Body &body, const std::string &detail = "") {
  const std::scoped_lock lock(driverMutex());
  if (const CUresult error = gpu().enter(name, detail))
    return error;
  if (!gpu().initialized)
    return CUDA_ERROR_NOT_INITIALIZED;
  try {
    if constexpr (std::is_void_v<decltype(body())>)
      return body(), CUDA_SUCCESS;
    else
      return body();
  } catch (const DriverError &error) {
    fmt::print(stderr, "stand-in driver: {}: {}\n", name, error.rule);
    return error.code;
  }
}

long attribute(CUdevice_attribute which, CUdevice device) {
  const long capability = gpu().capability(device);
  const std::map<CUdevice_attribute, long> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability % 10},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 32768},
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
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, maxSharedBytes}};
  return values.at(which);
}

CUresult copyNow(void *to, const void *from, CUdeviceptr onDevice, std::size_t bytes) {
  gpu().owner(onDevice, bytes);
  gpu().requireNotHeld("a synchronous copy");
  gpu().enter("transferred", std::to_string(bytes));
  context().awaitBeforeCopy();
  std::memcpy(to, from, bytes);
  return gpu().fault();
}

void enqueueOn(CUstream stream, CUdeviceptr address, std::size_t bytes,
               const std::function<void()> &work) {
  gpu().owner(address, bytes);
  context().find(stream).enqueue(15, [] {});
  work();
}

void record(Event &event, StandInStream &stream) {
  event.state = Event::State::Queued;
  stream.enqueue(0, [&] { event = {Event::State::Reached, stream.clock}; });
}

CUresult elapsed(float *milliseconds, const Event &start, const Event &stop) {
  const Event::State state = std::min(start.state, stop.state);
  if (state != Event::State::Reached)
    return state == Event::State::New ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_NOT_READY;
  *milliseconds = (stop.microseconds - start.microseconds) / 1e3;
  return CUDA_SUCCESS;
}

void describePointer(void *value, CUpointer_attribute which, CUdeviceptr address) {
  const StandInContext *owner = gpu().owner(address, 1).context;
  const std::vector<CUdevice> visible = gpu().visible();
  if (which == CU_POINTER_ATTRIBUTE_CONTEXT)
    *static_cast<CUcontext *>(value) = gpu().setting("pool-memory") ? nullptr : handleOf(owner);
  else if (which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
    *static_cast<unsigned *>(value) = CU_MEMORYTYPE_DEVICE;
  else if (which == CU_POINTER_ATTRIBUTE_IS_MANAGED)
    *static_cast<unsigned *>(value) = gpu().setting("managed-memory");
  else if (which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
    *static_cast<int *>(value) = std::ranges::find(visible, owner->device) - visible.begin();
  else
    throw DriverError{CUDA_ERROR_NOT_SUPPORTED, "the stand-in lacks this attribute"};
}

using Table = std::map<std::pair<std::string, int>, void *>;

#define ENTRY(name, version, parameters, ...)                                                      \
  table[{#name, version}] = reinterpret_cast<void *>(                                              \
      PFN_##name##_v##version([] parameters { return call(#name, [&] { __VA_ARGS__; }); }))

void addDeviceEntries(Table &table) {
  ENTRY(cuDeviceGet, 2000, (CUdevice * device, int ordinal), return gpu().find(device, ordinal));
  ENTRY(cuDeviceGetCount, 2000, (int *count), *count = static_cast<int>(gpu().visible().size()));
  ENTRY(cuDeviceGetAttribute, 2000, (int *value, CUdevice_attribute which, CUdevice device),
        *value = static_cast<int>(attribute(which, device)));
  ENTRY(cuDeviceGetName, 2000, (char *name, int size, CUdevice device),
        std::snprintf(name, size, "%s (not a GPU)",
                      gpu().isOlder(device) ? "Older stand-in" : "Stand-in"));
  ENTRY(cuDeviceGetUuid, 11040, (CUuuid * uuid, CUdevice device),
        *uuid = {{static_cast<char>(device)}});
}

void addContextEntries(Table &table) {
  ENTRY(cuDevicePrimaryCtxRetain, 7000, (CUcontext * primary, CUdevice device),
        *primary = handleOf(&gpu().contexts.primary(device));
        return gpu().open(device));
  ENTRY(cuDevicePrimaryCtxRelease, 11000, (CUdevice));
  ENTRY(cuCtxCreate, 3020, (CUcontext * created, unsigned, CUdevice device),
        *created = handleOf(StandInContexts::current() = &gpu().contexts.create(device)));
  ENTRY(cuCtxSetCurrent, 4000, (CUcontext chosen),
        StandInContexts::current() = reinterpret_cast<StandInContext *>(chosen));
  ENTRY(cuCtxGetCurrent, 4000, (CUcontext * current),
        *current = handleOf(StandInContexts::current()));
  ENTRY(cuCtxGetDevice, 2000, (CUdevice * device), *device = context().device);
  ENTRY(cuCtxGetId, 12000, (CUcontext given, unsigned long long *id),
        *id = given ? reinterpret_cast<StandInContext *>(given)->id : context().id);
}

void addStreamEntries(Table &table) {
  ENTRY(cuStreamCreate, 2000, (CUstream * stream, unsigned flags),
        *stream =
            reinterpret_cast<CUstream>(&context().addStream(flags != CU_STREAM_NON_BLOCKING)));
  ENTRY(cuStreamGetCtx, 9020, (CUstream stream, CUcontext * owner),
        *owner = handleOf(StandInContexts::isDefault(stream)
                              ? &context()
                              : reinterpret_cast<StandInStream *>(stream)->context));
  ENTRY(cuStreamSynchronize, 2000, (CUstream stream), context().synchronize(stream);
        return gpu().fault());
  ENTRY(cuEventCreate, 2000, (CUevent * event, unsigned), context();
        *event = static_cast<CUevent>(gpu().keep(sizeof(Event))));
  ENTRY(cuEventRecord, 2000, (CUevent event, CUstream stream),
        record(*reinterpret_cast<Event *>(event), context().find(stream)));
  ENTRY(cuEventElapsedTime, 2000, (float *milliseconds, CUevent start, CUevent stop),
        return elapsed(milliseconds, *reinterpret_cast<Event *>(start),
                       *reinterpret_cast<Event *>(stop)));
}

void addMemoryEntries(Table &table) {
  ENTRY(cuMemAlloc, 3020, (CUdeviceptr * address, std::size_t bytes),
        return gpu().allocate(address, bytes));
  ENTRY(cuMemFree, 3020, (CUdeviceptr address), return gpu().release(address));
  ENTRY(cuMemHostAlloc, 2020, (void **memory, std::size_t bytes, unsigned), context();
        *memory = gpu().keep(bytes));
  ENTRY(cuMemHostGetDevicePointer, 3020, (CUdeviceptr * address, void *memory, unsigned),
        *address = reinterpret_cast<CUdeviceptr>(memory));
  ENTRY(cuMemcpyHtoD, 3020, (CUdeviceptr to, const void *from, std::size_t bytes),
        return copyNow(hostPointer(to), from, to, bytes));
  ENTRY(cuMemcpyDtoH, 3020, (void *to, CUdeviceptr from, std::size_t bytes),
        return copyNow(to, hostPointer(from), from, bytes));
  ENTRY(cuMemcpyDtoDAsync, 3020,
        (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
        gpu().owner(from, bytes);
        enqueueOn(stream, to, bytes,
                  [=] { std::memcpy(hostPointer(to), hostPointer(from), bytes); }));
  ENTRY(cuMemsetD8Async, 3020,
        (CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream),
        enqueueOn(stream, to, bytes, [=] { std::memset(hostPointer(to), value, bytes); }));
  ENTRY(cuPointerGetAttribute, 4000, (void *value, CUpointer_attribute which, CUdeviceptr address),
        describePointer(value, which, address));
}

CUmodule loadModule(const void *image) {
  gpu().requireNotHeld("loading a module");
  return reinterpret_cast<CUmodule>(
      &gpu().modules.emplace_back(image, context(), gpu().capability(context().device)));
}

void unloadModule(CUmodule module) {
  gpu().requireNotHeld("unloading a module");
  gpu().modules.remove_if(
      [&](StandInModule &loaded) { return &loaded == reinterpret_cast<StandInModule *>(module); });
}

CUfunction findFunction(CUmodule module, const char *name) {
  gpu().requireNotHeld("loading a function");
  return reinterpret_cast<CUfunction>(&reinterpret_cast<StandInModule *>(module)->find(name));
}

void setAttribute(StandInFunction &function, CUfunction_attribute which, int value) {
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    return;
  if (value < 0 || value > maxSharedBytes)
    throw DriverError{CUDA_ERROR_INVALID_VALUE, "a block cannot have so much shared memory"};
  function.maxDynamicSharedBytes = value;
}

CUresult launchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                      unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                      CUstream stream, void **parameters, void **) {
  StandInLaunch launch{reinterpret_cast<StandInFunction *>(function),
                       nullptr,
                       {gridX, gridY, gridZ},
                       {blockX, blockY, blockZ},
                       sharedBytes,
                       parameters};
  return call(
      "cuLaunchKernel",
      [&] {
        launch.stream = &context().find(stream);
        return gpu().launch(launch);
      },
      fmt::format("{} {} {}", launch.function->name, fmt::join(launch.grid, "x"),
                  fmt::join(launch.block, "x")));
}

CUresult encodeTensorMap(CUtensorMap *encoded, CUtensorMapDataType type, cuuint32_t rank,
                         void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                         const cuuint32_t *box, const cuuint32_t *steps,
                         CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                         CUtensorMapL2promotion, CUtensorMapFloatOOBfill fill) {
  return call("cuTensorMapEncodeTiled", [&] {
    constexpr std::array elementBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    if (gpu().capability(context().device) < 90 || rank == 0 || type >= elementBytes.size() ||
        swizzle > CU_TENSOR_MAP_SWIZZLE_128B || interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
        fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE || std::count(steps, steps + rank, 1) != rank)
      throw DriverError{CUDA_ERROR_NOT_SUPPORTED, "the GPU or the stand-in lacks such tensor maps"};
    if (reinterpret_cast<Address>(encoded) % 64 != 0)
      throw DriverError{CUDA_ERROR_INVALID_VALUE, "a tensor map must be aligned to 64 bytes"};
    const TensorMap map{.elementBytes = elementBytes.at(type),
                        .sizes = {sizes, sizes + rank},
                        .strides = {strides, strides + rank - 1},
                        .box = {box, box + rank},
                        .swizzleBytes = swizzle == 0 ? 0 : 16 << swizzle};
    try {
      *encoded =
          std::bit_cast<CUtensorMap>(EncodedTensorMap::of(map, reinterpret_cast<Address>(address)));
    } catch (const KernelFailure &failure) {
      throw DriverError{CUDA_ERROR_INVALID_VALUE, failure.what()};
    }
  });
}

void addKernelEntries(Table &table) {
  table[{"cuTensorMapEncodeTiled", 12000}] =
      reinterpret_cast<void *>(PFN_cuTensorMapEncodeTiled_v12000{encodeTensorMap});
  ENTRY(cuModuleLoadData, 2000, (CUmodule * module, const void *image),
        *module = loadModule(image));
  ENTRY(cuModuleUnload, 2000, (CUmodule module), unloadModule(module));
  ENTRY(cuModuleGetFunction, 2000, (CUfunction * function, CUmodule module, const char *name),
        *function = findFunction(module, name));
  ENTRY(cuFuncGetAttribute, 2020, (int *value, CUfunction_attribute, CUfunction function),
        *value = reinterpret_cast<StandInFunction *>(function)->isCandidate()
                     ? static_cast<int>(gpu().setting("kernel-threads", 1024))
                     : 1024);
  ENTRY(cuFuncSetAttribute, 9000, (CUfunction function, CUfunction_attribute which, int value),
        setAttribute(*reinterpret_cast<StandInFunction *>(function), which, value));
  table[{"cuLaunchKernel", 4000}] =
      reinterpret_cast<void *>(PFN_cuLaunchKernel_v4000{launchKernel});
}

} // namespace
} // namespace tiletune

using tiletune::StandInGpu;

CUresult cuInit(unsigned) {
  const std::scoped_lock lock(tiletune::driverMutex());
  StandInGpu &gpu = StandInGpu::instance();
  const CUresult result = gpu.visible().empty() ? CUDA_ERROR_NO_DEVICE : gpu.enter("cuInit");
  gpu.initialized |= result == CUDA_SUCCESS;
  return result;
}

CUresult cuDriverGetVersion(int *driverVersion) {
  *driverVersion = static_cast<int>(StandInGpu::instance().setting("version", 13000));
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t,
                          CUdriverProcAddressQueryResult *) {
  tiletune::Table table;
  tiletune::addDeviceEntries(table);
  tiletune::addContextEntries(table);
  tiletune::addStreamEntries(table);
  tiletune::addMemoryEntries(table);
  tiletune::addKernelEntries(table);
  const bool missing = StandInGpu::instance().setting(std::string("missing-") + symbol) != 0;
  *pfn = missing ? nullptr : table[{symbol, cudaVersion}];
  return CUDA_SUCCESS;
}
