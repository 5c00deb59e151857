#pragma once

#include "core/Json.h"
#include "tuner/space/Template.h"
#include "tuner/space/UserData.h"

#include <filesystem>
#include <map>

namespace tiletune::inline tuner_space {

inline constexpr std::size_t maxConstraints = 1000;

struct ParameterDefinition {
  std::string name;
  Formula values;
  std::optional<Formula> preferred; ///< Its entry under "default".
  std::vector<Formula> options;     ///< Those of each knob or alternatives that it decides.
  /// Where "default" is a list, its entry in each item after the first.
  std::vector<std::optional<Formula>> otherStarts;
};

struct ArgumentDefinition {
  std::optional<std::vector<Formula>> shape;
  std::optional<Formula> low;
  std::optional<Formula> high;
  std::optional<ArraySource> file;
  bool isConstant = false;
};

/// A space file as it reads for one target, with its MLIR files.
struct SpaceFile {
  std::filesystem::path path;
  bool isInMemory = false; ///< Then `path` is only a name for messages.
  std::string name;
  Bindings limits; ///< The constants of every formula; see limitsOf.
  /// The variables of every formula: a problem's names, then the parameters.
  std::vector<std::string> names;
  std::vector<Bindings> problems; ///< At least one, each with its names in that order.
  std::vector<ParameterDefinition> parameters;
  std::vector<Formula> constraints;
  bool hasDefault = false;
  /// The fusion groups that are tuned apart. Each is the name of a sequence in the schedule, and
  /// the prefix of its parameters.
  std::vector<std::string> groups;
  bool isGroup = false; ///< Whether it is the space of one group, cut out of another.

  std::vector<Template> sources; ///< The payload, then the schedule and libraries, if any.
  std::string entry;
  std::map<std::size_t, ArgumentDefinition> arguments;
  std::map<std::size_t, ArraySource> expected;
  std::optional<Tolerance> tolerance;
  std::optional<Formula> bytes;
  std::optional<Formula> flops;

  /// Covers what decides a candidate's outcome: the MLIR, and the keys that go with it. The
  /// contents of data files belong to a problem, and are not covered.
  std::string kernelDigest;
  /// The space's version. Also covers the parameters and constraints, but not the problems.
  std::string digest;
};

/// Throws InputError.
Source readMlirFile(const std::filesystem::path &path);

/// `given` if it exists, else the shipped space of that name. Throws InputError.
std::filesystem::path findSpaceFile(const std::string &given);

/// The text of MLIR files, by the names that a space gives them.
using MlirTexts = std::map<std::string, std::string>;

/// Throws an InputError that names the file, the place and the likely fix. A target alone stands
/// for its default architecture.
SpaceFile readSpaceFile(const std::filesystem::path &path, const Machine &machine);
SpaceFile readSpaceFile(const std::filesystem::path &path, Target target);
/// Its two steps. With `texts`, no MLIR file is read.
Json readSpaceJson(const std::filesystem::path &path);
SpaceFile readSpace(const Json &json, const std::filesystem::path &path, const Machine &machine,
                    const MlirTexts *texts = nullptr);
SpaceFile readSpace(const Json &json, const std::filesystem::path &path, Target target);

/// Whether `json` is in the T1 format, which describes a space but has no MLIR.
bool isT1(const Json &json);

} // namespace tiletune::inline tuner_space
