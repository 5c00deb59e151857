#pragma once

#include "core/Time.h"
#include "runtime/cuda/CudaContext.h"

#include <functional>

namespace tiletune {

/// Times work between two CUDA events, from a cold L2 cache. It shares no code with the runner's
/// stopwatch, so that each is a check on the other.
class EventLoop {
public:
  explicit EventLoop(const CudaContext &context);

  /// Registers a benchmark. If it throws, it is skipped, and `failed` gets the reason.
  void add(const std::string &name, const std::function<void()> &enqueue,
           const std::function<void(const std::string &)> &failed) const;

private:
  void flush() const;
  Seconds time(const std::function<void()> &enqueue) const;

  const CudaContext &context;
  CUevent start = nullptr;
  CUevent stop = nullptr;
  CUfunction flushKernel = nullptr;
  CUdeviceptr flushBuffer = 0;
  unsigned flushBlocks;
};

} // namespace tiletune
