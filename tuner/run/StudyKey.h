#pragma once

#include "results/Records.h"
#include "tuner/space/Problem.h"

namespace tiletune::inline tuner_run {

/// What, besides the space, decides a measurement.
struct Conditions {
  DeviceInfo device;
  Machine machine; ///< The device's, unless --arch names another.
  Toolchain toolchain;
  CacheMode cache = CacheMode::Cold;
};

/// Covers all of the conditions but the toolchain, which matters only through a kernel's code.
std::string deviceDigest(const Conditions &conditions);

/// `reference` is what referenceVariables gives.
Study describeStudy(const SpaceFile &file, const Problem &problem, const Value::List &reference,
                    const Conditions &conditions);
Recipe describeRecipe(const SpaceFile &file, const Problem &problem, const Machine &machine);

/// `command` is the program's arguments.
Run describeRun(const SpaceFile &file, const std::vector<std::string> &command);

} // namespace tiletune::inline tuner_run
