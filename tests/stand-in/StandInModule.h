#pragma once

#include "tests/stand-in/StandInStreams.h"

#include <list>

namespace tiletune {

struct StandInModule;

struct StandInFunction {
  const StandInModule *module;
  std::string name;
  int maxDynamicSharedBytes = 48 << 10;
  bool hasRun = false;

  bool isCandidate() const { return name.starts_with("tiletune_kernel"); }
};

/// A cubin or PTX, loaded into one context.
struct StandInModule {
  /// Throws if a GPU of that compute capability, as in 90, cannot run the image.
  StandInModule(const void *image, const StandInContext &context, long capability);

  /// Throws if there is none.
  StandInFunction &find(const std::string &name);

  const StandInContext *context;
  bool isCubin = false;
  std::string code;
  std::list<StandInFunction> functions;
};

} // namespace tiletune
