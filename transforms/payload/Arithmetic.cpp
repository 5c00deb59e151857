// Works out how much a payload computes and how far rounding may move its results.

#include "transforms/payload/Payload.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <cmath>

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

using Kind = Arithmetic::Kind;

FloatType floatResultOf(Operation *op) {
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) // On memrefs it has no result.
    return dyn_cast<FloatType>(getElementTypeOrSelf(softmax.getOutput()));
  if (op->getNumResults() == 0)
    return nullptr;
  return dyn_cast<FloatType>(getElementTypeOrSelf(op->getResult(0)));
}

bool isWholeConstantOrVariable(mlir::Value value) {
  APFloat constant(0.0);
  return !matchPattern(value, m_ConstantFloat(&constant)) || constant.isInteger();
}

Kind kindOf(Operation *op) {
  if (isa<linalg::SoftmaxOp>(op))
    return Kind::General;
  const bool combines = isa<vector::ContractionOp, vector::FMAOp, vector::OuterProductOp,
                            vector::ReductionOp, vector::MultiDimReductionOp>(op);
  if ((!combines && !isa<arith::ArithDialect, math::MathDialect>(op->getDialect())) ||
      isa<arith::ConstantOp>(op) || getElementTypeOrSelf(op->getResult(0)).isIndex())
    return Kind::Movement;
  if (!floatResultOf(op) ||
      isa<arith::SelectOp, arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
          arith::NegFOp, arith::ExtFOp, arith::BitcastOp, math::AbsFOp, math::CopySignOp>(op))
    return Kind::Exact;
  const bool polynomial =
      combines || isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::TruncFOp, arith::SIToFPOp,
                      arith::UIToFPOp, math::FmaOp>(op);
  return polynomial && llvm::all_of(op->getOperands(), isWholeConstantOrVariable) ? Kind::Polynomial
                                                                                  : Kind::General;
}

/// How often an op runs, and how many of those runs may feed one result.
struct Repetition {
  double total = 1;
  double reduced = 1;
  bool known = true;

  void repeat(std::optional<std::int64_t> count, bool reduces, double fallback) {
    known &= count.has_value();
    const double times = count ? static_cast<double>(*count) : fallback;
    total *= times;
    reduced *= reduces ? times : 1;
  }
};

std::optional<std::int64_t> tripCount(OpFoldResult start, OpFoldResult end, OpFoldResult step) {
  const auto first = getConstantIntValue(start);
  const auto last = getConstantIntValue(end);
  const auto stride = getConstantIntValue(step);
  if (!first || !last || !stride || *stride <= 0)
    return std::nullopt;
  return std::max<std::int64_t>(0, (*last - *first + *stride - 1) / *stride);
}

/// Whether one iteration of `loop` may build on the result of another.
bool carriesValues(LoopLikeOpInterface loop) {
  if (isa<scf::ForallOp, scf::ParallelOp>(loop) &&
      llvm::all_of(loop->getResultTypes(), llvm::IsaPred<TensorType>))
    return false;
  const SmallVector<mlir::Value> indices =
      loop.getLoopInductionVars().value_or(SmallVector<mlir::Value>());
  const WalkResult walk = loop->walk([&](Operation *op) {
    const bool overwrites =
        hasEffect<MemoryEffects::Write>(op) && llvm::none_of(indices, [&](mlir::Value index) {
          return llvm::is_contained(op->getOperands(), index);
        });
    return overwrites ? WalkResult::interrupt() : WalkResult::advance();
  });
  return loop->getNumResults() > 0 || walk.wasInterrupted();
}

/// `longest` is the operands' largest extent. It stands in for counts that are not known.
Repetition repetitionOf(Operation *op, double longest) {
  Repetition result;
  double looped = 1;
  for (Operation *parent = op->getParentOp(); parent; parent = parent->getParentOp()) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(parent)) {
      for (auto [extent, iterator] :
           llvm::zip(structured.getStaticLoopRanges(), structured.getIteratorTypesArray()))
        result.repeat(ShapedType::isDynamic(extent) ? std::nullopt : std::optional(extent),
                      iterator == utils::IteratorType::reduction, longest);
    } else if (auto loop = dyn_cast<LoopLikeOpInterface>(parent)) {
      const double before = result.total;
      const auto starts = loop.getLoopLowerBounds();
      const auto ends = loop.getLoopUpperBounds();
      const auto steps = loop.getLoopSteps();
      if (starts && ends && steps)
        for (auto [start, end, step] : llvm::zip(*starts, *ends, *steps))
          result.repeat(tripCount(start, end, step), false, longest);
      else
        result.repeat(std::nullopt, false, longest);
      looped *= before > 0 && carriesValues(loop) ? result.total / before : 1;
    }
  }
  // Such a nest is taken to reduce along at most one extent.
  result.reduced *= std::clamp(looped, 1.0, longest);
  if (isa<linalg::SoftmaxOp, vector::ContractionOp, vector::ReductionOp,
          vector::MultiDimReductionOp>(op)) {
    result.known = false;
    result.reduced *= longest;
  }
  return result;
}

/// Whether `op` takes the running value of a structured op's reduction.
bool accumulates(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op->getParentOp());
  return structured && structured.getNumReductionLoops() > 0 &&
         llvm::any_of(op->getOperands(), [&](mlir::Value operand) {
           return llvm::is_contained(structured.getRegionOutputArgs(), operand);
         });
}

bool scalesByPowerOfTwo(Operation *op) {
  APFloat factor(0.0);
  return isa<arith::MulFOp, arith::DivFOp>(op) &&
         (matchPattern(op->getOperand(1), m_ConstantFloat(&factor)) ||
          (isa<arith::MulFOp>(op) && matchPattern(op->getOperand(0), m_ConstantFloat(&factor)))) &&
         std::abs(factor.getExactLog2Abs() + 0.0) <= 12;
}

template <typename... Floats>
bool hasOperandsOf(ModuleOp module) {
  const auto isOne = [](Type type) { return isa<Floats...>(getElementTypeOrSelf(type)); };
  return module
      .walk([&](Operation *op) {
        return llvm::any_of(op->getOperandTypes(), isOne) ? WalkResult::interrupt()
                                                          : WalkResult::advance();
      })
      .wasInterrupted();
}

bool isExponential(Operation *op) { return isa<math::ExpOp, math::Exp2Op, linalg::SoftmaxOp>(op); }

/// Whether `op` adds a product to an f32, as tensor cores do.
bool addsProduct(Operation *op) {
  const auto isProduct = [](mlir::Value term) {
    while (auto widening = term.getDefiningOp<arith::ExtFOp>())
      term = widening.getIn();
    return term.getDefiningOp<arith::MulFOp>() != nullptr;
  };
  return floatResultOf(op).isF32() &&
         (isa<vector::ContractionOp, vector::FMAOp, vector::OuterProductOp, math::FmaOp>(op) ||
          (isa<arith::AddFOp>(op) && llvm::any_of(op->getOperands(), isProduct)));
}

/// Follows the ops in order for as long as they are exact on small integers.
class LeadingSums {
public:
  explicit LeadingSums(Arithmetic &arithmetic) : arithmetic(arithmetic) {}

  void add(Operation *op, Kind kind, double reduced, double error) {
    const bool scales = scalesByPowerOfTwo(op);
    // A sum of scaled sums, as for a variance, is no longer exact.
    ended |= !scales && (kind == Kind::General ||
                         (scaled && reduced > 1 && termsBehind(op->getParentOp()) > 1));
    // Beside unscaled terms, scaled ones may round after all.
    if (!ended && scaled)
      arithmetic.integerError += error / std::sqrt(reduced);
    scaled |= scales;
    if (ended) {
      arithmetic.integerError += error;
    } else if (reduced > 1 && !isa<arith::MulFOp, arith::DivFOp, arith::TruncFOp>(op)) {
      Operation *parent = op->getParentOp();
      terms[parent] = reduced * termsBehind(parent);
      arithmetic.leadingTerms = std::max(arithmetic.leadingTerms, terms[parent]);
      arithmetic.leadingTermsCancel &= !signsMayAgree && isa<arith::AddFOp, arith::SubFOp>(op);
    } else {
      signsMayAgree |=
          !scales && !isa<arith::AddFOp, arith::SubFOp, arith::ExtFOp, arith::TruncFOp>(op);
    }
  }

private:
  /// How many terms may feed one element of the inputs of `op`. On buffers, any earlier sum may.
  double termsBehind(Operation *op) {
    if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      return arithmetic.leadingTerms;
    double most = 1;
    for (const mlir::Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (!source || !isa<TensorType>(operand.getType()))
        continue;
      if (!terms.contains(source)) {
        const double behind = termsBehind(source);
        terms[source] = behind;
      }
      most = std::max(most, terms[source]);
    }
    return most;
  }

  Arithmetic &arithmetic;
  DenseMap<Operation *, double> terms;
  bool ended = false;
  bool scaled = false;
  bool signsMayAgree = false;
};

/// Counts floating-point and integer operations. Conversions, comparisons, extrema, bitwise ops and
/// index arithmetic do not count.
class OperationCounter {
public:
  explicit OperationCounter(double longest) : longest(longest) {}

  /// Takes the ops in order, without those that only move data.
  void add(Operation *op, Kind kind) {
    hasMask |= isa<arith::CmpIOp>(op);
    if (kind == Kind::Exact && (computesIndex(op) || !isIntegerArithmetic(op)))
      return;
    const Repetition repetition = repetitionOf(op, longest);
    const Type type = op->getNumResults() == 0 ? Type() : op->getResult(0).getType();
    auto vector = dyn_cast_if_present<VectorType>(type);
    const double lanes = vector ? static_cast<double>(vector.getNumElements()) : 1;
    const double added = repetition.total * lanes * (isa<math::FmaOp, vector::FMAOp>(op) ? 2 : 1);
    if (!isa<arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(op))
      (kind == Kind::Exact ? integers : floats) += added;
    // A causal mask discards half of the products before a softmax, and half of those after it.
    if (hasMask && isExponential(op))
      masked += std::exchange(lastProducts, 0);
    else if (kind != Kind::Exact && repetition.reduced > 1 && addsProduct(op))
      lastProducts = 2 * added;
    known &= repetition.known && !isa_and_present<TensorType>(type);
  }

  /// 0 if it is not known.
  double total() const { return known ? floats + integers : 0; }
  double maskedTotal() const { return std::min(masked, total() / 2); }
  bool isMostlyFloat() const { return floats >= integers; }

private:
  static bool isIntegerArithmetic(Operation *op) {
    return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp, arith::DivUIOp,
               arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
               arith::RemUIOp, vector::ContractionOp, vector::OuterProductOp, vector::ReductionOp,
               vector::MultiDimReductionOp>(op);
  }

  /// Whether `op` depends only on indices and constants, though its type may be an integer.
  bool computesIndex(Operation *op) {
    const bool result = llvm::all_of(op->getOperands(), [&](mlir::Value operand) {
      return getElementTypeOrSelf(operand).isIndex() || matchPattern(operand, m_Constant()) ||
             indexOps.contains(operand.getDefiningOp());
    });
    if (result)
      indexOps.insert(op);
    return result;
  }

  double longest;
  double floats = 0;
  double integers = 0;
  double masked = 0;
  double lastProducts = 0;
  bool hasMask = false;
  bool known = true;
  DenseSet<Operation *> indexOps;
};

/// Follows the ops in order, through the steps of an attention.
struct SoftmaxTracker {
  bool hasProducts = false;
  bool hasExponential = false;
  bool hasScores = false;
  bool weighsByScores = false;

  void add(Operation *op, bool sumsProducts) {
    weighsByScores |= hasScores && sumsProducts;
    hasExponential |= isExponential(op);
    hasScores |= isExponential(op) && hasProducts;
    hasProducts |= sumsProducts;
  }
};

/// Kernels may multiply in that type, wherever the payload widens it.
ElementType narrowestType(const std::vector<Operand> &operands, bool floats) {
  std::optional<ElementType> narrowest;
  for (const Operand &operand : operands)
    if (operand.kind == Operand::Kind::Buffer && operand.type != ElementType::I1 &&
        isFloat(operand.type) == floats &&
        (!narrowest || sizeOf(operand.type) < sizeOf(*narrowest)))
      narrowest = operand.type;
  return narrowest.value_or(floats ? ElementType::F32 : ElementType::I32);
}

} // namespace

void analyzeArithmetic(ModuleOp module, Signature &signature) {
  double longest = 1;
  for (const Operand &operand : signature.operands)
    for (const std::int64_t extent : operand.view ? operand.view->shape : operand.shape)
      longest = std::max(longest, static_cast<double>(extent));

  Arithmetic &arithmetic = signature.arithmetic;
  arithmetic.exactIntegers = 0x1p53;
  OperationCounter counter(longest);
  LeadingSums leading(arithmetic);
  const bool maySuitTensorCores = hasOperandsOf<Float16Type, BFloat16Type>(module);
  const bool hasByteFloats = hasOperandsOf<Float8E4M3FNType, Float8E5M2Type>(module);
  const double halfRounding = hasOperandsOf<BFloat16Type>(module) ? 0x1p-8 : 0x1p-11;
  SoftmaxTracker softmax;
  module.walk([&](Operation *op) {
    const Kind kind = kindOf(op);
    if (kind == Kind::Movement)
      return;
    counter.add(op, kind);
    arithmetic.kind = std::max(arithmetic.kind, kind);
    arithmetic.reducesByProduct |= isa<arith::MulFOp, arith::MulIOp>(op) && accumulates(op);
    arithmetic.shiftsByData |= isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
                               !matchPattern(op->getOperand(1), m_Constant());
    if (kind == Kind::Exact) {
      leading.add(op, kind, 1, 0);
      return;
    }
    const Repetition repetition = repetitionOf(op, longest);
    const double precision =
        std::ldexp(1.0, static_cast<int>(floatResultOf(op).getFPMantissaWidth()));
    // Library functions are allowed a few units in the last place; the basic operations, half of
    // one.
    const double unit = (isa<math::MathDialect>(op->getDialect()) ? 8 : 2) / precision;
    leading.add(op, kind, repetition.reduced, 2 * unit * std::sqrt(repetition.reduced));
    arithmetic.typicalError += 2 * unit * std::sqrt(repetition.reduced);
    arithmetic.worstError +=
        unit * ((2 * std::sqrt(repetition.reduced)) + (repetition.reduced / 4));
    // They truncate the accumulator after every eight products, or more seldom.
    if (maySuitTensorCores && addsProduct(op))
      arithmetic.truncationError += unit * std::floor(repetition.reduced / 8);
    const bool sumsProducts = repetition.reduced > 1 && addsProduct(op);
    if (maySuitTensorCores && softmax.hasExponential && sumsProducts)
      arithmetic.weightError = halfRounding;
    softmax.add(op, sumsProducts);
    arithmetic.weighsByScores = softmax.weighsByScores;
    // They sum fp8 products with 13 bits, so a kernel takes at most 256 at a time out of them.
    if (hasByteFloats && addsProduct(op))
      arithmetic.truncationError += 0x1p-15 * std::clamp(repetition.reduced, 32.0, 256.0);
    arithmetic.exactIntegers = std::min(arithmetic.exactIntegers, precision);
    arithmetic.reductionLength =
        std::max(arithmetic.reductionLength, static_cast<std::int64_t>(repetition.reduced));
  });
  signature.flops = counter.total();
  signature.maskedFlops = counter.maskedTotal();
  signature.flopsType = narrowestType(signature.operands, counter.isMostlyFloat());
}

} // namespace tiletune::inline transforms_payload
