#pragma once

#include "runtime/verify/ReferenceProgram.h"
#include "runtime/verify/TestData.h"

namespace tiletune::inline runtime_verify {

/// Turns distributions into datasets on which the payload is defined, and holds those that are
/// kept.
class DatasetMaker {
public:
  using Test = std::function<bool(const Dataset &)>;

  DatasetMaker(const Prepare &request, ReferenceProgram &program);

  const Signature &signature() const { return request.signature; }
  const std::vector<DataRules> &rules() const { return operandRules; }
  /// Where the payload was last undefined; null if it never was.
  const Site *lastUndefined() const { return undefined; }
  std::size_t timesUndefined() const { return undefinedCount; }
  /// Whether a dataset was left out for lack of memory.
  bool wasShortOfMemory() const { return isShortOfMemory; }

  /// Without tolerances. Confines the data further for as long as the payload is undefined on it,
  /// or `isWanted` fails.
  std::optional<Dataset> make(Distribution distribution, const Test &isWanted = {});
  /// Starts with no confinement, and measures the tolerances. `isPromising` is asked before they
  /// are known, and `isWanted` afterwards. Returns whether a dataset has joined `kept`.
  bool add(Distribution distribution, const Test &isPromising, const Test &isWanted);
  /// The elements of one input, within its range.
  std::shared_ptr<const HostMemory> generate(std::size_t operand, const Distribution &distribution);

  /// Whether the payload may write it.
  bool isOutput(std::size_t operand) const;
  /// Whether at least a quarter of each output is finite.
  bool isMostlyFinite(const Dataset &dataset) const;
  /// Whether some output would fail if it were all zeros.
  bool showsAnything(const Dataset &dataset) const;

  std::vector<Dataset> kept;

private:
  bool confinesMore(Confinement confinement, const Distribution &distribution) const;

  const Prepare &request;
  ReferenceProgram &program;
  std::vector<DataRules> operandRules;
  Contents given; ///< Null where the user gave nothing.
  const Site *undefined = nullptr;
  std::size_t undefinedCount = 0;
  bool isShortOfMemory = false;
  std::uint64_t seed = 0;
};

inline bool anyDataset(const Dataset & /*dataset*/) { return true; }

double bytesOf(const Signature &signature);

/// "argument 1" or "result 0".
std::string describeOperand(const std::vector<Operand> &operands, std::size_t index);

} // namespace tiletune::inline runtime_verify
