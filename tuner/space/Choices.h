#pragma once

#include "core/Protocol.h"
#include "core/Value.h"

#include <map>

namespace tiletune::inline tuner_space {

/// An open transform.tune.knob or transform.tune.alternatives. They are found in the text, so that
/// a space can be counted without MLIR and a resolved schedule is still the user's own file.
struct Choice {
  std::string name;
  std::string place;
  std::size_t offset = 0; ///< Where the selection belongs.
  bool isKnob = true;
  /// An expression for the list of its options; empty if they are not a list.
  std::string options;
  /// How the file spells each option, by the value's literal.
  std::map<std::string, std::string> spellings;

  /// The text that closes the choice with `value`.
  std::string selection(const Value &value) const;
};

/// Throws InputError.
std::vector<Choice> findChoices(const Source &source);

} // namespace tiletune::inline tuner_space
