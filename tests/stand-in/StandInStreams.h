#pragma once

// The stand-in's contexts and streams, with the real driver's rules for them.

#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <string>

namespace tiletune {

/// What the driver's entry point returns, with the rule that its caller broke.
struct DriverError {
  CUresult code;
  std::string rule;
};

struct StandInContext;

/// Memory changes at once, but times and faults wait in a stream until something synchronizes.
struct StandInStream {
  const StandInContext *context = nullptr;
  bool blocking = true; ///< Whether it is ordered with the default stream.
  double clock = 0;
  std::deque<std::function<void()>> queue;

  void enqueue(double microseconds, std::function<void()> work);
  void drain();
};

struct StandInContext {
  CUdevice device = 0;
  unsigned long long id = 0;
  std::deque<StandInStream> streams; ///< The first is the default stream.

  StandInStream &addStream(bool blocking);
  /// Throws unless the stream is one of this context's.
  StandInStream &find(CUstream handle);
  /// The default stream also waits for the blocking streams.
  void synchronize(CUstream handle);
  /// As a synchronous copy does. Throws if that leaves work with which the copy would race.
  void awaitBeforeCopy();
};

class StandInContexts {
public:
  StandInContext &create(CUdevice device);
  StandInContext &primary(CUdevice device);

  /// The calling thread's, or null.
  static StandInContext *&current();
  /// Throws if the calling thread has none.
  static StandInContext &requireCurrent();
  /// Whether this is the handle of a context's default stream.
  static bool isDefault(CUstream handle);

private:
  std::deque<StandInContext> all;
  std::map<CUdevice, StandInContext *> primaries;
};

} // namespace tiletune
