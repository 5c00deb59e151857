#pragma once

#include "results/Records.h"
#include "tuner/space/SpaceFile.h"

namespace tiletune {

/// What, besides the space, decides a measurement.
struct Conditions {
  DeviceInfo device;
  Machine machine; ///< The device's, unless --arch names another.
  Toolchain toolchain;
  CacheMode cache = CacheMode::Cold;
};

Study describeStudy(const SpaceFile &file, const Bindings &problem, const Conditions &conditions);

/// `command` is the program's arguments.
Run describeRun(const SpaceFile &file, const std::vector<std::string> &command);

} // namespace tiletune
