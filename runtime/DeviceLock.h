#pragma once

#include "core/Descriptor.h"

#include <functional>

namespace tiletune {

/// Keeps the runners on one machine from using a device at the same time. The system releases it
/// when the process ends, however that happens.
class DeviceLock {
public:
  /// Takes the lock. If another process has it, calls `waiting` and waits for its turn.
  /// The files are in $TUNE_LOCK_DIR, else in /tmp. Throws EnvironmentError.
  DeviceLock(const std::string &identity, const std::function<void()> &waiting);

private:
  Descriptor file;
};

} // namespace tiletune
