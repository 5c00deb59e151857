#pragma once

#include "tuner/space/SpaceFile.h"

#include <nlohmann/json.hpp>

namespace tiletune::inline tuner_space {

/// A space before a target has been chosen for it.
struct SpaceSource {
  std::filesystem::path path; ///< For a space in memory, only a name for messages.
  Json json;
  std::optional<MlirTexts> texts; ///< Its MLIR files, if it is in memory or was derived.

  bool dependsOnTarget() const { return json.contains("targets"); }
  SpaceFile read(const Machine &machine) const {
    return readSpace(json, path, machine, texts ? &*texts : nullptr);
  }
};

/// Whether `path` is named as MLIR is, so that a space has to be derived for it.
bool isPayloadName(const std::filesystem::path &path);

} // namespace tiletune::inline tuner_space
