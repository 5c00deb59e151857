#pragma once

#include "tuner/space/SpaceSource.h"

namespace tiletune::inline tuner_init {

/// A space for a payload, as the text of its files.
struct DerivedSpace {
  std::string json;
  /// The payload and the two schedules, by the names that `json` has for them.
  MlirTexts texts;
  bool isEmpty = false; ///< Whether the payload has nothing to schedule.
};

/// `entry` may be empty. Throws InputError.
DerivedSpace deriveSpace(const std::filesystem::path &payload, const std::string &entry);
/// The same for text. Of `arguments`, only which are constant counts.
DerivedSpace deriveSpace(Source payload, const std::string &entry,
                         const std::vector<ArgumentSpec> &arguments);

/// Reads a space file, or derives the space if `path` is a payload. Throws InputError.
SpaceSource loadSpace(const std::filesystem::path &path);

} // namespace tiletune::inline tuner_init
