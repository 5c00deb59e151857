#pragma once

#include "tuner/space/Space.h"
#include "tuner/space/SpaceFile.h"

namespace tiletune::inline tuner_space {

/// A space file with its formulas worked out for one problem.
struct Problem {
  Space space;                       ///< With the pinned parameters down to their one value.
  Space fileSpace;                   ///< As the file has it.
  std::optional<Bindings> preferred; ///< The default, with the pins.
  Bindings filePreferred;
  std::vector<ArgumentSpec> arguments;
  UserData data;
  std::optional<double> bytes;
  std::optional<double> flops;
  /// The later items of a list of defaults. What one leaves out is as in the first.
  std::vector<Bindings> otherStarts;
};

/// Reads NAME=VALUE options. A value that is not a number, a boolean or a list is a string.
/// Throws InputError.
Bindings parseSettings(const std::vector<std::string> &options);

/// The file's problems with `settings` applied and equal ones merged. Throws InputError for a
/// setting that is neither a problem's name nor a parameter.
std::vector<Bindings> selectProblems(const SpaceFile &file, const Bindings &settings);

/// The variables with which the payload is the reference: those of the file's own default, or else
/// of its first configuration. No pin can thus make a kernel its own reference.
Value::List referenceVariables(const Problem &problem);

/// Reads the problem's data files too. Throws InputError.
Problem instantiate(const SpaceFile &file, const Bindings &problem, const Bindings &settings);
/// The same for a problem that is not going to be run, and whose data files need not exist.
Problem instantiateWithoutData(const SpaceFile &file, const Bindings &problem,
                               const Bindings &settings);

} // namespace tiletune::inline tuner_space
