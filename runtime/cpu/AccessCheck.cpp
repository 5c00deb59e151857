#include "runtime/cpu/AccessCheck.h"

#include "core/Time.h"
#include "runtime/cpu/CheckedMemory.h"
#include "runtime/jit/NativeCode.h"

#include <bit>
#include <csetjmp>
#include <map>

namespace tiletune::inline runtime_cpu {
namespace {

using accesshooks::paddingBytes;
using accesshooks::Storage;
using accesshooks::Use;

/// Chunks run in order here, so one that waits for a later one never ends. After this long in one
/// chunk, the check falls silent and leaves the kernel to the timeout.
constexpr std::chrono::minutes longestChunk(2);

/// The state of one run. It outlives the frames of the kernel, which a fault abandons.
struct Run {
  explicit Run(const std::function<void()> &alive)
      : memory([this, &alive] {
          if (isNewChunk)
            chunkSeenAt = steadyNow();
          isNewChunk = false;
          if (!isInLoop || steadyNow() < chunkSeenAt + longestChunk)
            alive();
        }) {}

  CheckedMemory memory;
  std::vector<CheckedMemory::Access> strided;
  std::map<Address, std::unique_ptr<std::byte[]>> heap; // NOLINT(modernize-avoid-c-arrays)
  bool isInLoop = false;
  bool isNewChunk = false;
  Seconds chunkSeenAt{};
  std::exception_ptr fault;
  std::jmp_buf exit{};
};

thread_local Run *running = nullptr;

/// An exception cannot pass through the kernel's code. No frame that the jump skips has anything to
/// destroy.
template <typename Action>
void guarded(const Action &action) {
  Run &run = *running;
  try {
    action(run);
    return;
  } catch (...) {
    run.fault = std::current_exception();
  }
  std::longjmp(run.exit, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
}

void enter(Run &run, void (*entry)(void **), void **operands) {
  running = &run;
  if (setjmp(run.exit) == 0) // NOLINT(modernize-avoid-setjmp-longjmp)
    entry(operands);
  running = nullptr;
}

void onAccess(std::uint64_t use, Address address, std::size_t laneBytes, std::uint64_t lanes) {
  guarded([&](Run &run) { run.memory.check({static_cast<Use>(use), address, laneBytes, lanes}); });
}

void onScattered(std::uint64_t use, const Address *addresses, std::size_t laneBytes,
                 std::uint64_t lanes) {
  for (; lanes != 0; lanes &= lanes - 1)
    onAccess(use, addresses[std::countr_zero(lanes)], laneBytes, 1);
}

void onStrided(std::uint64_t use, Address address, std::size_t laneBytes, std::uint64_t lanes,
               std::int64_t stride) {
  guarded([&](Run &run) {
    run.strided.push_back({static_cast<Use>(use), address, laneBytes, lanes, stride});
  });
}

void onLoop(std::uint64_t iterations) {
  guarded([&](Run &run) {
    run.memory.checkLoop(run.strided, iterations);
    run.strided.clear();
  });
}

void onBuffer(std::uint64_t storage, Address address, std::size_t bytes) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"a constant", "a global", "a buffer on the stack", "a buffer in the workspace"});
  guarded([&](Run &run) {
    run.memory.add(names.at(storage), address, bytes,
                   static_cast<Storage>(storage) == Storage::Constant);
  });
}

void parallelFor(std::int64_t count, ThreadPool::Body body, void *context) {
  guarded([](Run &run) { run.memory.beginLoop(); });
  running->isInLoop = true;
  for (std::int64_t chunk = 0; chunk < count; ++chunk) {
    running->isNewChunk = true;
    guarded([&](Run &run) { run.memory.beginChunk(chunk); });
    body(context, chunk, chunk + 1);
    guarded([](Run &run) { run.memory.endChunk(); });
  }
  running->isInLoop = false;
}

/// Returns an address that lies `skew` bytes after a multiple of `alignment`.
Address allocate(std::size_t bytes, std::size_t alignment, std::size_t skew) {
  Address start = 0;
  guarded([&](Run &run) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    auto block =
        std::make_unique_for_overwrite<std::byte[]>(bytes + alignment + (2 * paddingBytes));
    start = reinterpret_cast<Address>(block.get()) + paddingBytes + alignment;
    start = start - (start % alignment) + skew;
    run.heap.emplace(start, std::move(block));
    run.memory.add("a buffer on the heap", start, bytes, /*isInput=*/false);
  });
  return start;
}

/// MLIR aligns a buffer within a larger block. The skew leaves only a byte of the slack behind it,
/// where it would hide a stray access. The checked build needs no alignment.
Address onMalloc(std::size_t bytes) { return allocate(bytes, bufferAlignment, /*skew=*/1); }

Address onAlignedAlloc(std::size_t alignment, std::size_t bytes) {
  return allocate(bytes, std::max<std::size_t>(alignment, 1), 0);
}

void onFree(Address start) {
  guarded([&](Run &run) {
    if (run.heap.erase(start) > 0)
      run.memory.remove(start);
  });
}

Imports hooks() {
  return {{accesshooks::accessHook, reinterpret_cast<void *>(onAccess)},
          {accesshooks::scatteredHook, reinterpret_cast<void *>(onScattered)},
          {accesshooks::stridedHook, reinterpret_cast<void *>(onStrided)},
          {accesshooks::loopHook, reinterpret_cast<void *>(onLoop)},
          {accesshooks::bufferHook, reinterpret_cast<void *>(onBuffer)},
          {parallelForSymbol, reinterpret_cast<void *>(parallelFor)},
          {"malloc", reinterpret_cast<void *>(onMalloc)},
          {"aligned_alloc", reinterpret_cast<void *>(onAlignedAlloc)},
          {"free", reinterpret_cast<void *>(onFree)}};
}

} // namespace

void runCheckedBuild(const std::string &object, const std::vector<Argument> &arguments,
                     const std::function<void()> &alive) {
  NativeCode code(object, hooks());
  auto *entry = reinterpret_cast<void (*)(void **)>(code.find(cpuEntrySymbol));
  Run run(alive);
  std::vector<Address> operands;
  for (const Argument &argument : arguments) {
    operands.push_back(argument.isScalar ? reinterpret_cast<Address>(&argument.value)
                                         : argument.value);
    run.memory.add(argument.name, operands.back(),
                   argument.isScalar ? sizeof argument.value : argument.bytes,
                   argument.isInput || argument.isScalar);
  }
  run.memory.add("the list of operands", reinterpret_cast<Address>(operands.data()),
                 operands.size() * sizeof(Address), /*isInput=*/true);
  enter(run, entry, reinterpret_cast<void **>(operands.data()));
  if (run.fault)
    std::rethrow_exception(run.fault);
}

} // namespace tiletune::inline runtime_cpu
