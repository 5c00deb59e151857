#pragma once

#include "core/DeviceLock.h"
#include "core/WorkerLoop.h"
#include "runtime/Sampling.h"
#include "runtime/Workbench.h"

namespace tiletune {

/// Answers the requests of the tune-run protocol, on one device.
class Runner {
public:
  Message handle(const Message &request, const Notify &notify);

private:
  Message dispatch(const Message &request);
  DeviceInfo open(const OpenDevice &request);
  Prepared prepare(const Prepare &request);
  /// Returns the time of a kernel that does nothing.
  Micros warmUp();
  Message measure(const Measure &request);
  Retimed retime(const Retime &request);

  VerifiedKernel verify(const Kernel &kernel, int index);
  Sampler samplerFor(Runnable &runnable, int index);
  void report(const char *stage, int index);

  std::unique_ptr<Device> device;
  std::unique_ptr<Device> host; ///< Computes the reference, unless `device` is a CPU.
  CacheMode cache = CacheMode::Cold;
  bool timing = true;
  std::unique_ptr<Workbench> workbench;
  const Runnable *lastSampled = nullptr;
  std::optional<DeviceLock> lock;

  Notify notify;
  Progress progress;
  Seconds lastReport{};
};

} // namespace tiletune
