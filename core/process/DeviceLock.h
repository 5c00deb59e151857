#pragma once

#include "core/process/Descriptor.h"

#include <functional>

namespace tiletune::inline core_process {

inline constexpr const char *cpuIdentity = "cpu";

/// Keeps others on this machine off a device while a runner times on it. The system releases it
/// when the process ends, however that happens.
class DeviceLock {
public:
  /// Takes the lock. If another process has it, calls `waiting` and waits for its turn.
  /// Several may hold it if all of them have it `shared`. The files are in $TUNE_LOCK_DIR, else in
  /// /tmp. Throws EnvironmentError.
  DeviceLock(const std::string &identity, bool shared, const std::function<void()> &waiting);

private:
  Descriptor file;
};

} // namespace tiletune::inline core_process
