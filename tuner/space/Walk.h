#pragma once

#include "tuner/expression/IntegerTest.h"
#include "tuner/space/Random.h"
#include "tuner/space/Space.h"

namespace tiletune::inline tuner_space {

/// Goes through the valid values of some parameters, applying each constraint as soon as its names
/// are bound. A constraint that cannot be evaluated throws InputError only for values that no other
/// constraint rules out.
class Walk {
public:
  /// Takes the constraints that use one of `parameters`. They must use no other parameter.
  Walk(const Space &space, std::vector<std::size_t> parameters);

  /// Moves to the next valid values. False at the end, or once `steps()` has reached `stepLimit`.
  bool next(std::uint64_t stepLimit);
  bool finished() const { return done; }

  /// How often `next` would move. It is quicker, since values that no later constraint tells apart
  /// are followed as one. Nothing at `stepLimit`, or if a constraint cannot be evaluated.
  /// Do not mix it with `next`.
  std::optional<double> count(std::uint64_t stepLimit) { return countFrom(0, stepLimit); }

  /// Binds each parameter in turn to a random value that is valid so far. Returns the product of
  /// the numbers of such values, whose mean is the size of the space; 0 at a dead end.
  /// Do not mix it with `next`.
  double descend(Random &random);
  /// The same without the counting, which takes far longer where there are many values. False at
  /// a dead end.
  bool draw(Random &random);

  /// Parameters outside the walk are at 0.
  const Config &config() const { return current; }
  std::uint64_t steps() const { return stepCount; }
  /// The sum over all descents of a guess at the steps that `next` would take to the end.
  double projectedSteps() const { return projected; }
  /// Of the constraints that have ruled something out, the one applied last; null if none has.
  const Formula *lastObstacle() const { return obstacle; }

private:
  struct Check {
    const Formula *constraint;
    IntegerTest shortcut;
  };
  struct Level {
    std::size_t parameter;
    std::vector<std::int64_t> integers; ///< Its values, for the shortcuts.
    std::vector<Check> checks;
    bool isUsedLater = false; ///< By a check of a later level.
    std::uint32_t nextValue = 0;
    const Formula *broken = nullptr;
  };

  bool bind(std::size_t at, std::uint32_t value);
  std::optional<double> countFrom(std::size_t at, std::uint64_t stepLimit);
  bool evaluate(const Formula &constraint);
  std::size_t bindAnyValid(std::size_t at, Random &random);
  void throwIfBroken();

  const Space *space;
  std::vector<Level> levels;
  Config current;
  Value::List variables;              ///< Brought up to date only for a constraint that needs them.
  std::vector<std::int64_t> integers; ///< The same for IntegerTest, and always up to date.
  std::size_t depth = 0;
  bool done = false;
  std::uint64_t stepCount = 0;
  double projected = 0;
  const Formula *obstacle = nullptr;
  std::size_t obstacleDepth = 0;
};

/// The parameters that `constraint` uses.
std::vector<std::size_t> parametersOf(const Space &space, const Formula &constraint);

} // namespace tiletune::inline tuner_space
