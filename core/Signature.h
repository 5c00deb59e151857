#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline core {

enum class ElementType : std::uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  F16,
  BF16,
  F32,
  F64,
  F8E4M3FN,
  F8E5M2
};

std::string_view nameOf(ElementType type);
std::optional<ElementType> parseElementType(std::string_view name);
/// The bytes that one element takes in memory.
std::size_t sizeOf(ElementType type);
inline bool isFloat(ElementType type) { return type >= ElementType::F16; }

/// The elements of a buffer that a memref with a strided layout refers to. All in elements.
struct StridedView {
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  std::int64_t offset = 0;

  friend bool operator==(const StridedView &, const StridedView &) = default;
};

/// One argument of a compiled kernel.
struct Operand {
  enum class Kind : std::uint8_t {
    Buffer, ///< A tensor or memref argument of the payload.
    Scalar, ///< Passed by value.
    Result, ///< A result that is not tied to an argument; the caller allocates it.
  };
  Kind kind = Kind::Buffer;
  ElementType type = ElementType::F32;
  std::vector<std::int64_t> shape;
  /// For a strided memref. `shape` is then that of the contiguous buffer which holds the view.
  std::optional<StridedView> view;
  bool isReadOnly = false; ///< A tensor argument that no result is tied to.
  bool isConstant = false; ///< A read-only one that rarely changes, so that it may be packed once.
  /// The problem's name for its leading size, if the payload treats each index of it alike and by
  /// itself. Any batch can then be computed in pieces.
  std::string batchName;

  std::size_t elements() const;
  std::size_t bytes() const { return elements() * sizeOf(type); }
  friend bool operator==(const Operand &, const Operand &) = default;
};

/// What a payload computes, as far as verifying it needs to know.
struct Arithmetic {
  enum class Kind : std::uint8_t {
    Movement,   ///< Only moves data: results must be bit-exact.
    Exact,      ///< Never rounds, as with integers, min and max: results must be equal.
    Polynomial, ///< Adds and multiplies floats: exact on small integers.
    General,
  };
  Kind kind = Kind::Movement;
  /// The relative error by which two right orders of evaluation may differ on data of both signs.
  double typicalError = 0;
  /// The same on data of one sign, where the errors of a long sum do not cancel.
  double worstError = 0;
  /// Integers up to this magnitude are exact in every float type that the payload rounds to.
  double exactIntegers = 0;
  std::int64_t reductionLength = 1;
  bool reducesByProduct = false;
  bool shiftsByData = false;
  /// For a General payload that starts with sums: how many terms may feed one of them, whether
  /// their signs cancel, and the error of the whole on small integers, where those sums are exact.
  double leadingTerms = 1;
  bool leadingTermsCancel = true;
  double integerError = 0;
  /// What tensor cores add to `typicalError`. They round toward zero, so their errors do not
  /// cancel.
  double truncationError = 0;
  /// The relative error of the weights of an attention, which tensor cores take as 16-bit floats.
  double weightError = 0;
  /// Whether exponentials of sums of products are the weights of a later sum, as in attention.
  bool weighsByScores = false;
};

struct Signature {
  /// The arguments in order, then the results that the caller allocates.
  std::vector<Operand> operands;
  Arithmetic arithmetic;
  double flops = 0;
  /// For each result, the operand that receives it: the argument that it is tied to, or its own.
  std::vector<int> results;
  /// Of the `flops`, those that a kernel may leave out because a mask discards their results.
  double maskedFlops = 0;
  /// The narrowest type of the kind, float or integer, that most of the `flops` are of.
  ElementType flopsType = ElementType::F32;
  /// For each argument, the share of its elements that the payload can touch, as in a gather.
  std::vector<double> touchedShares;
};

/// An array in a .npy or .safetensors file.
struct ArrayFile {
  std::string path;
  std::string tensor; ///< Its name in a .safetensors file.
  std::string digest; ///< Of its type, shape and elements.
};

/// What the space file's `arguments` say of one argument.
struct ArgumentSpec {
  std::optional<std::vector<std::int64_t>> shape;
  /// Data lies in [low, high]. A scalar's given value is both.
  std::optional<double> low;
  std::optional<double> high;
  std::optional<ArrayFile> file; ///< The user's own data.
  bool isConstant = false;
  /// The problem's name that gives its leading size, if that name decides nothing but such sizes.
  std::string batchName;
};

/// An element passes if |got - want| <= absolute + relative * |want|.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

} // namespace tiletune::inline core
