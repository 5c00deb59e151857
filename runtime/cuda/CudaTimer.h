#pragma once

#include "core/Target.h"
#include "core/Time.h"
#include "runtime/cuda/CudaContext.h"

#include <functional>
#include <optional>

namespace tiletune::inline runtime_cuda {

/// Times work on the context's stream with two events. A spinning kernel, `hold`, blocks the stream
/// while the work and the events are queued, so that the host's delays do not land between the
/// events.
class CudaTimer {
public:
  /// Runs each of its own kernels once, which also shows that the GPU works.
  explicit CudaTimer(const CudaContext &context);

  /// Nothing if the GPU was throttled or `hold` timed out.
  std::optional<Micros> time(const std::function<void()> &enqueue, CacheMode cache);
  /// The SM clock at the end of the last sample.
  double clockMhz() const;
  void enqueueNothing() const { launch(nothing); }
  /// Reads `bytes` of zeros, a multiple of 4 KiB.
  void enqueueRead(CUdeviceptr buffer, std::size_t bytes) const;

private:
  /// Host memory that the timer's kernels see too. Their PTX knows this layout.
  struct Mailbox {
    std::uint32_t released;
    std::uint32_t timedOut;
    std::uint64_t cycles;
    std::uint64_t nanoseconds;
  };

  void launch(CUfunction function) const;
  void flushCache() const;
  bool wasThrottled();

  const CudaContext &context;
  volatile Mailbox *mailbox = nullptr;
  CUdeviceptr mailboxOnDevice = 0;
  CUfunction hold = nullptr;
  CUfunction probe = nullptr; ///< Reads the SM clock.
  CUfunction nothing = nullptr;
  CUfunction flush = nullptr;
  CUevent start = nullptr;
  CUevent stop = nullptr;
  CUdeviceptr flushBuffer = 0;
  std::size_t flushBlocks;
  double ratedHertz;
  double baselineHertz = ratedHertz;
  int throttledInARow = 0;
};

} // namespace tiletune::inline runtime_cuda
