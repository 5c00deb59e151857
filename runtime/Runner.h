#pragma once

#include "core/process/DeviceLock.h"
#include "core/process/WorkerLoop.h"
#include "runtime/timing/Sampling.h"
#include "runtime/verify/Verifier.h"

#include <cmath>
#include <map>

namespace tiletune::inline runtime {

/// Answers the requests of the tune-run protocol, on one device.
class Runner {
public:
  Message handle(const Message &request, const Notify &notify);

private:
  Message dispatch(const Message &request);
  DeviceInfo open(const OpenDevice &request);
  Prepared prepare(Prepare request);
  /// Returns the time of a kernel that does nothing.
  Micros warmUp();
  Message measure(const Measure &request);
  Retimed retime(const Retime &request);

  VerifiedKernel verify(const Kernel &kernel, int index, bool fully);
  Sampler samplerFor(Runnable &runnable, int index);
  /// Of this request's samples of the kernel at `index`.
  double medianClock(int index);
  void reportDisturbances();
  void report(const char *stage, int index);

  std::unique_ptr<Device> device;
  std::unique_ptr<Device> host; ///< Computes the reference, unless `device` is a CPU.
  CacheMode cache = CacheMode::Cold;
  bool timing = true;
  bool profiled = false;
  std::unique_ptr<Verifier> verifier;
  const Runnable *lastSampled = nullptr;
  std::optional<DeviceLock> lock;

  std::map<int, std::vector<double>> clocks; ///< In MHz, for each sample of this request.
  double lowestClock = INFINITY;
  double highestClock = 0;
  Seconds nextDisturbanceCheck{};

  Notify notify;
  Progress progress;
  Seconds lastReport{};
};

} // namespace tiletune::inline runtime
