#pragma once

// The contract between the instrumented reference, which tune-compile makes, and the verifier.

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline core {

/// The instrumented reference takes an array of these int64 values after its workspace.
enum class Control : std::uint8_t {
  Site,     ///< The place in PayloadFacts::sites of the fault to commit; -1 for none.
  Position, ///< The iteration that a site of the kind Drop leaves out; -1 for the last.
  /// If not 0, inexact results are moved by about what another order of evaluation may cost: away
  /// from zero for 1, else in directions that the value seeds. Its negation mirrors them.
  Noise,
  NoiseStride, ///< Only every so many iterations of an outer loop get that noise.
  Undefined,   ///< Written: 1 plus the place of a site whose behaviour was undefined.
};
inline constexpr std::size_t controlCount = 5;

/// What the payload does with one operand.
struct OperandFacts {
  bool isRead = false; ///< Whether a result may depend on what it holds.
  bool isWritten = false;
  /// The values for which the payload is defined and gives no NaN, as far as they could be
  /// inferred.
  double low = -INFINITY;
  double high = INFINITY;
  bool isDivisor = false;  ///< Of integers.
  bool isIndex = false;    ///< It decides addresses or loop bounds.
  bool isSorted = false;   ///< It holds both bounds of a loop.
  bool isDistinct = false; ///< It decides where parallel iterations write.
  /// Unusual values might crash or hang the reference, since what they decide cannot be guarded.
  bool needsPlainData = false;
  /// The values at which a comparison or a clamp changes sides.
  std::vector<double> thresholds;
};

/// A place where the instrumented reference can commit a fault, or finds undefined behaviour.
struct Site {
  enum class Kind : std::uint8_t {
    Drop,        ///< Leaves out one iteration of a reduction's loop.
    Pad,         ///< Adds an element that is not neutral to a reduction.
    Unclamp,     ///< Leaves out a minimum or maximum with a constant.
    AlwaysTrue,  ///< Of a comparison.
    AlwaysFalse, ///< Of a comparison.
    Undefined,
  };
  enum class Combiner : std::uint8_t { Sum, Maximum, Minimum, All, Any, Other };

  Kind kind = Kind::Undefined;
  std::string place; ///< "arith.addf at k.mlir:7"
  // For Drop and Pad.
  Combiner combiner = Combiner::Other;
  std::int64_t extent = 0; ///< The loop's iterations; 0 if they vary.
  std::int64_t inner = 1;  ///< Those of the same reduction's loops inside it.
  std::int64_t total = 0;  ///< Those of all the reduction's loops.
};

struct PayloadFacts {
  std::vector<OperandFacts> operands;
  std::vector<Site> sites;
  /// Not if it makes a call or has a loop of unknown length, which a fault or noise might crash or
  /// hang. It then gets neither, and all its operands need plain data.
  bool isPredictable = true;
  bool rounds = false;         ///< Whether Control::Noise has any effect.
  bool decidesWork = false;    ///< Whether a loop's bounds depend on data.
  bool allowsNonFinite = true; ///< Not with fast-math flags, or if a NaN's bits would show.
  /// Whether it masks by adding minus infinity. That keeps a NaN which a kernel may rightly skip.
  bool addsMask = false;
  bool allowsLargeIntegers = true; ///< Not if an overflow is undefined.
  bool allowsTies = true; ///< Not if the order of several loops decides among equal values.
};

std::string dumpFacts(const PayloadFacts &facts);
PayloadFacts parseFacts(std::string_view bytes);

} // namespace tiletune::inline core
