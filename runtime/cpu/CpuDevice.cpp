#include "runtime/cpu/CpuDevice.h"

#include "core/host/HostMachine.h"
#include "core/process/DeviceLock.h"
#include "runtime/cpu/AccessCheck.h"
#include "runtime/cpu/CacheEvictor.h"
#include "runtime/cpu/CpuLimits.h"
#include "runtime/host/ElfObject.h"
#include "runtime/host/HostLimits.h"
#include "runtime/jit/NativeCode.h"

#include <cstring>

namespace tiletune::inline runtime_cpu {
namespace {

void *pointerTo(Address address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

class CpuRunnable final : public Runnable {
public:
  CpuRunnable(ThreadPool &pool, CacheEvictor &evictor, std::vector<Argument> arguments,
              std::function<void(void **)> entry, bool prepares)
      : pool(pool), evictor(evictor), arguments(std::move(arguments)), entry(std::move(entry)),
        prepares(prepares) {
    for (Argument &argument : this->arguments)
      pointers.push_back(argument.isScalar ? &argument.value : pointerTo(argument.value));
  }

  void run() override {
    prepare();
    runIn(Phase::RunPrepared);
  }

  std::optional<Micros> time(CacheMode cache) override {
    // Another kernel may have used the workspace since the last sample.
    prepare();
    if (cache == CacheMode::Cold)
      evictor.evict(arguments);
    pool.wake();
    const auto start = std::chrono::steady_clock::now();
    runIn(Phase::RunPrepared);
    return std::chrono::steady_clock::now() - start;
  }

private:
  void prepare() {
    if (prepares)
      runIn(Phase::Prepare);
  }

  void runIn(Phase phase) {
    setKernelThreadPool(&pool);
    runInPhase(phase, [this] { entry(pointers.data()); });
  }

  ThreadPool &pool;
  CacheEvictor &evictor;
  std::vector<Argument> arguments;
  std::vector<void *> pointers;
  std::function<void(void **)> entry;
  bool prepares;
};

DeviceInfo describeCpu(int threads) {
  DeviceInfo info;
  info.machine = info.host = hostMachine();
  info.name = cpuModelName();
  if (info.name.empty())
    info.name = info.machine.arch;
  info.threads = threads > 0 ? std::min(threads, availableThreads()) : availableThreads();
  info.cacheBytes = lastLevelCacheBytes();
  return info;
}

/// Whether a run of `object` may leave something in its globals for the next.
bool mayKeepState(const std::string &object) {
  try {
    return std::ranges::any_of(readElfObject(object).sections, &ElfObject::Section::isWritable);
  } catch (const InputError &) {
    return true; // LLVM's linker takes more than our reader does.
  }
}

class CpuDevice final : public Device {
public:
  explicit CpuDevice(int threads)
      : description(describeCpu(threads)), pool(description.threads),
        evictor(pool, static_cast<std::size_t>(description.cacheBytes)) {}

  const DeviceInfo &info() const override { return description; }
  std::string identity() const override { return cpuIdentity; }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override { return allocateOnHost(bytes); }

  std::unique_ptr<Runnable> load(const Kernel &kernel, std::vector<Argument> arguments) override {
    const std::shared_ptr<NativeCode> code = link(kernel.code);
    auto *entry = reinterpret_cast<void (*)(void **)>(code->find(cpuEntrySymbol));
    return bind(
        std::move(arguments), [code, entry](void **operands) { entry(operands); },
        hasPhases(kernel.code));
  }

  void checkAccesses(const Kernel &kernel, const std::vector<Argument> &arguments,
                     const std::function<void()> &reset,
                     const std::function<void()> &alive) override {
    reset();
    runCheckedBuild(kernel.hostCode, arguments, alive);
  }

  std::unique_ptr<Runnable> loadCopy(Address to, Address from, std::size_t bytes) override {
    // A thread is worth waking for 64 KiB. Each gets one piece, which suits memcpy best.
    const std::size_t pieces = std::clamp<std::size_t>(bytes >> 16U, 1, pool.size());
    return bind({{to, bytes}, {from, bytes}}, [this, bytes, pieces](void **operands) {
      pool.forEach(static_cast<std::int64_t>(pieces), [&](std::size_t first, std::size_t last) {
        const std::size_t begin = bytes * first / pieces;
        std::memcpy(static_cast<std::byte *>(operands[0]) + begin,
                    static_cast<std::byte *>(operands[1]) + begin, (bytes * last / pieces) - begin);
      });
    });
  }

  std::unique_ptr<Runnable> loadNothing() override {
    return bind({}, [](void **) {});
  }

  std::vector<std::unique_ptr<Runnable>> loadTransfers(Transfer transfer, Address buffer,
                                                       std::size_t bytes) override {
    std::vector<std::unique_ptr<Runnable>> ways;
    for (const std::function<void()> &way :
         transfersOn(pool, transfer, {static_cast<std::byte *>(pointerTo(buffer)), bytes}))
      ways.push_back(bind({{buffer, bytes}}, [way](void **) { way(); }));
    return ways;
  }

  double findArithmeticPeak(ElementType type) override { return measureArithmeticPeak(pool, type); }

private:
  /// A kernel is loaded once for each dataset, and linking takes longer than a small kernel runs.
  std::shared_ptr<NativeCode> link(const std::string &object) {
    if (lastLinked && object == lastObject)
      return lastLinked;
    auto code = std::make_shared<NativeCode>(object);
    lastLinked = mayKeepState(object) ? nullptr : code;
    lastObject = object;
    return code;
  }

  std::unique_ptr<Runnable> bind(std::vector<Argument> arguments,
                                 std::function<void(void **)> entry, bool prepares = false) {
    return std::make_unique<CpuRunnable>(pool, evictor, std::move(arguments), std::move(entry),
                                         prepares);
  }

  DeviceInfo description;
  ThreadPool pool;
  CacheEvictor evictor;
  std::string lastObject;
  std::shared_ptr<NativeCode> lastLinked;
};

} // namespace

std::unique_ptr<Device> openCpuDevice(int threads) { return std::make_unique<CpuDevice>(threads); }

} // namespace tiletune::inline runtime_cpu
