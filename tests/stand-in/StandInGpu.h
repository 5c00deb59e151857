#pragma once

// The machine behind the stand-in libcuda.so.1. Its memory is the host's, and its times are made
// up: nothing that it reports is a measurement.
//
// It keeps the real driver's rules for each thread's current context, for streams and events, for a
// cubin's architecture, for tensor maps, for clusters and for dynamic shared memory. Where a real
// driver would deadlock or race, as when code is loaded behind a held stream, it returns an error
// and says why on stderr.
//
// Kernels run on the emulator, a cubin from the PTX that tune-compile leaves in $TUNE_HOST_BUILDS.
// $STAND_IN_LOG names a file that gets a line for each call, and a line "transferred BYTES" for
// each copy between the host and the device.
// $STAND_IN holds settings as NAME=NUMBER words:
//   cuInit=100, ...    that function returns this error
//   missing-cuX=1      cuGetProcAddress reports success for cuX, and gives null
//   version=12040      the driver's CUDA version
//   capability=80      the architecture
//   gpus=N             there are N, of which CUDA_VISIBLE_DEVICES chooses unless it is empty
//   older-gpu=N        that one is of another model
//   busy-gpu=N         that one cannot be opened
//   memory=N           the bytes that can be allocated
//   pool-memory=1      allocations belong to no context, as those of a memory pool
//   managed-memory=1   allocations are managed, so that every GPU can use them
//   grid=N             the limit on the grid's x
//   kernel-threads=N   the most threads that a kernel's registers allow
//   fault-block=N      a block of N threads makes an illegal access
//   fault-once=N       the same, but only once in a working folder
//   wrong-block=N      a block of N threads flips a high bit in every byte that it changes
//   wild-block=N       a block of N threads changes each other allocation of an argument's size
//   blind=1            the kernel that compares results finds no difference
//   hang-block=N       a block of N threads never ends
//   races=1            a race is a fault too, and stderr says what each fault was
//   launch-error=N     launching a kernel returns this error
//   throttle=N         the clock is low for the first N samples
//   slow-block=N       the clock is low after a block of N threads
//   clock=N            the SM clock in MHz
//   multiprocessors=N  their number
//   give-up=N          the hold gives up in the first N samples

#include "runtime/emulator/EmulatedLaunch.h"
#include "tests/stand-in/StandInModule.h"

#include <cuda.h>

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tiletune {

inline constexpr int maxSharedBytes = 227 << 10;

struct StandInAllocation {
  std::size_t bytes;
  StandInContext *context;
};

struct StandInLaunch {
  StandInFunction *function;
  StandInStream *stream;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned sharedBytes;
  void **parameters;
};

class StandInGpu {
public:
  static StandInGpu &instance();
  ~StandInGpu();

  long setting(const std::string &name, long fallback = 0) const;
  /// Logs a call, and gives the error that it must return, if any.
  CUresult enter(const std::string &function, const std::string &detail = "");

  std::vector<CUdevice> visible() const;
  CUresult find(CUdevice *device, int ordinal) const;
  bool isOlder(CUdevice device) const { return device == setting("older-gpu", -1); }
  long capability(CUdevice device) const {
    return isOlder(device) ? 80 : setting("capability", 90);
  }
  CUresult open(CUdevice device);

  CUresult allocate(CUdeviceptr *address, std::size_t bytes);
  CUresult release(CUdeviceptr address);
  /// Zeroed memory for an event or the host, which lasts as long as the GPU.
  void *keep(std::size_t bytes) { return kept.emplace_back(bytes).data(); }
  /// Throws unless the range lies within one allocation.
  const StandInAllocation &owner(CUdeviceptr address, std::size_t bytes) const;

  CUresult launch(const StandInLaunch &launch);
  /// The error of a kernel that a stream has got to, which every later call returns.
  CUresult fault() const { return stickyError; }
  /// Throws if the timer holds a stream. For what makes the driver wait for all its streams.
  void requireNotHeld(const std::string &what) const;

  StandInContexts contexts;
  std::list<StandInModule> modules;
  bool initialized = false;

private:
  StandInGpu();
  bool isHeld() const { return released && *released == 0; }
  std::size_t freeBytes() const;
  void strayFrom(const StandInLaunch &launch);
  void admit(const StandInLaunch &launch) const;
  bool emulate(const StandInLaunch &call);
  bool emulateWrongly(const StandInLaunch &call);
  void launchTimerKernel(const StandInLaunch &launch);
  void launchKernel(const StandInLaunch &launch);

  std::map<std::string, long> settings;
  std::map<CUdeviceptr, StandInAllocation> allocations;
  std::deque<std::vector<std::byte>> kept;
  /// By the digest of their cubin and the compute capability of their GPU.
  std::map<std::pair<std::string, int>, DeviceProgram> programs;
  const volatile std::uint32_t *released = nullptr;
  CUresult stickyError = CUDA_SUCCESS;
  long holds = 0;
  long probes = 0;
  long lastThreads = 0; ///< In a block of the last candidate.
};

inline void *hostPointer(CUdeviceptr address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

} // namespace tiletune
