#include "transforms/instrument/Domains.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {
namespace {

struct Interval {
  double low = -INFINITY;
  double high = INFINITY;

  Interval times(double factor) const {
    return factor < 0 ? Interval{high * factor, low * factor}
                      : Interval{low * factor, high * factor};
  }
  /// The values that stay inside whatever of `term` is added to them.
  Interval minus(Interval term) const { return {low - term.low, high - term.high}; }
};

unsigned widthOf(mlir::Value value) {
  const Type type = getElementTypeOrSelf(value);
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// The values of the first operand of `op` for which it is defined and gives no NaN.
std::optional<Interval> domainOf(Operation *op, const DataFlow &flow) {
  if (isa<math::LogOp, math::Log2Op, math::Log10Op, math::SqrtOp, math::RsqrtOp>(op))
    return Interval{.low = 0};
  if (isa<math::PowFOp>(op)) {
    const double exponent = flow.constantOf(op->getOperand(1)).value_or(0.5);
    return exponent == std::trunc(exponent) ? std::nullopt : std::optional(Interval{.low = 0});
  }
  if (isa<math::Log1pOp>(op))
    return Interval{.low = -1};
  if (isa<math::AcoshOp>(op))
    return Interval{.low = 1};
  if (isa<math::AsinOp, math::AcosOp, math::AtanhOp>(op))
    return Interval{-1, 1};
  if (!isa<arith::FPToUIOp, arith::FPToSIOp>(op))
    return std::nullopt;
  const double values = std::ldexp(1, static_cast<int>(widthOf(op->getResult(0))));
  return isa<arith::FPToUIOp>(op) ? Interval{0, values - 1}
                                  : Interval{-values / 2, (values / 2) - 1};
}

class Inference {
public:
  Inference(const DataFlow &flow, ValueRange operands) : flow(flow), operands(operands) {
    for (unsigned i = 0; i < operands.size(); ++i)
      facts.operands.push_back({.isRead = flow.isRead(i), .isWritten = flow.isWritten(i)});
  }

  PayloadFacts run(ArrayRef<Accumulation> accumulations) {
    for (Operation *op : flow.liveOps()) {
      if (isOpaque(op) || isa<scf::WhileOp>(op))
        facts.isPredictable = false;
      if (llvm::none_of(op->getOperands(),
                        [&](mlir::Value value) { return flow.dependsOnData(value); }))
        continue;
      visitPartialOp(op);
      visitComparison(op);
      visitAccess(op);
      visitFlags(op);
      if (auto loop = dyn_cast<scf::ForOp>(op))
        visitLoop(loop);
    }
    for (const Accumulation &accumulation : accumulations)
      facts.allowsTies &=
          accumulation.loops.size() == 1 || !isa<arith::SelectOp, scf::IfOp>(accumulation.update);
    facts.allowsNonFinite &= !facts.addsMask;
    for (OperandFacts &operand : facts.operands)
      operand.needsPlainData |= !facts.isPredictable;
    return facts;
  }

private:
  using Visit = function_ref<void(OperandFacts &, Interval)>;

  /// The values of something that does not depend on data.
  std::optional<Interval> rangeOf(mlir::Value value) const {
    if (const std::optional<double> constant = flow.constantOf(value))
      return Interval{*constant, *constant};
    scf::ForOp loop = scf::getForInductionVarOwner(value);
    Operation *op = loop ? loop : value.getDefiningOp();
    if (flow.dependsOnData(value) || (!loop && !isa_and_present<arith::AddIOp, arith::MulIOp>(op)))
      return std::nullopt;
    const std::optional<Interval> a = rangeOf(op->getOperand(0));
    const std::optional<Interval> b = rangeOf(op->getOperand(1));
    if (!a || !b)
      return std::nullopt;
    if (loop)
      return Interval{a->low, b->high - 1};
    return isa<arith::AddIOp>(op) ? Interval{a->low + b->low, a->high + b->high}
                                  : Interval{a->low * b->low, a->high * b->high};
  }

  /// What the data operand of a binary op must be for its result to lie in `wanted`.
  std::optional<Interval> invert(Operation *op, bool dataIsFirst, Interval wanted) const {
    const std::optional<Interval> other = rangeOf(op->getOperand(dataIsFirst ? 1 : 0));
    if (!other || !std::isfinite(other->low))
      return std::nullopt;
    if (isa<arith::AddFOp, arith::AddIOp>(op))
      return wanted.minus(*other);
    if (isa<arith::SubFOp, arith::SubIOp>(op))
      return dataIsFirst ? wanted.minus(other->times(-1)) : wanted.minus(*other).times(-1);
    if (other->low != other->high || other->low == 0)
      return std::nullopt;
    if (isa<arith::MulFOp, arith::MulIOp>(op))
      return wanted.times(1 / other->low);
    if (dataIsFirst && isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(op))
      return wanted.times(other->low);
    return std::nullopt;
  }

  /// Visits each operand of which `value` is an affine function, with the values that put `value`
  /// in `wanted`. A threshold is also followed through clamps, absolute values and rounding.
  void trace(mlir::Value value, Interval wanted, bool isThreshold, Visit visit) {
    if (const std::optional<unsigned> operand = flow.operandOf(value)) {
      visit(facts.operands[*operand], wanted);
      return;
    }
    if (!flow.dependsOnData(value) || path.size() > 48 || ++steps > 1000000 || !path.insert(value))
      return;
    for (const mlir::Value source : flow.sourcesOf(value))
      trace(source, wanted, isThreshold, visit);
    if (Operation *op = value.getDefiningOp())
      traceThrough(op, wanted, isThreshold, visit);
    path.pop_back();
  }

  void traceThrough(Operation *op, Interval wanted, bool isThreshold, Visit visit) {
    const bool mirrors = isThreshold && isa<math::AbsFOp, math::AbsIOp>(op);
    if (mirrors || isa<arith::NegFOp>(op))
      trace(op->getOperand(0), wanted.times(-1), isThreshold, visit);
    if (mirrors || isa<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp,
                       arith::TruncIOp, arith::IndexCastOp, arith::IndexCastUIOp, arith::SIToFPOp,
                       arith::UIToFPOp, arith::FPToSIOp, arith::FPToUIOp, math::FloorOp,
                       math::CeilOp, math::RoundOp, math::RoundEvenOp, math::TruncOp>(op))
      trace(op->getOperand(0), wanted, isThreshold, visit);
    if (op->getNumOperands() != 2)
      return;
    const bool dataIsFirst = flow.dependsOnData(op->getOperand(0));
    if (const auto inverse = isThreshold && isClamp(op) ? wanted : invert(op, dataIsFirst, wanted))
      trace(op->getOperand(dataIsFirst ? 0 : 1), *inverse, isThreshold, visit);
  }

  static bool isClamp(Operation *op) {
    return combinerOf(op) == Site::Combiner::Maximum || combinerOf(op) == Site::Combiner::Minimum;
  }

  /// Of two domains that exclude each other, as for an index that wraps, the higher is kept.
  static void confine(OperandFacts &operand, Interval domain) {
    if (domain.low > domain.high || domain.high < operand.low)
      return;
    operand.high = domain.low > operand.high ? domain.high : std::min(operand.high, domain.high);
    operand.low = std::max(operand.low, domain.low);
  }

  void visitPartialOp(Operation *op) {
    if (const std::optional<Interval> domain = domainOf(op, flow))
      trace(op->getOperand(0), *domain, false, confine);
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
      trace(op->getOperand(1), {0, widthOf(op->getResult(0)) - 1.0}, false, confine);
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::CeilDivSIOp,
            arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
      trace(op->getOperand(1), {0, 0}, false, [](OperandFacts &operand, Interval zero) {
        if (zero.low == 0)
          operand.isDivisor = true;
        else
          confine(operand, {.low = std::floor(zero.low) + 1});
      });
  }

  void visitComparison(Operation *op) {
    if (!isa<arith::CmpFOp, arith::CmpIOp>(op) && !isClamp(op))
      return;
    for (const unsigned side : {0U, 1U})
      if (const auto constant = flow.constantOf(op->getOperand(side));
          constant && std::isfinite(*constant))
        trace(op->getOperand(1 - side), {*constant, *constant}, true,
              [](OperandFacts &operand, Interval at) {
                if (!llvm::is_contained(operand.thresholds, at.low))
                  operand.thresholds.push_back(at.low);
              });
  }

  /// Calls `visit` with each index of a scalar access and the extent that it runs over.
  static void forEachIndex(Operation *op, function_ref<void(mlir::Value, double)> visit) {
    const unsigned buffer = isa<memref::LoadOp>(op) ? 0 : 1;
    for (auto [index, extent] :
         llvm::zip(op->getOperands().drop_front(buffer + 1),
                   cast<MemRefType>(op->getOperand(buffer).getType()).getShape()))
      visit(index, ShapedType::isDynamic(extent) ? 1 : static_cast<double>(extent));
  }

  static bool isScalarAccess(Operation *op) {
    return isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp>(op);
  }

  void visitAccess(Operation *op) {
    if (isScalarAccess(op)) {
      forEachIndex(op, [&](mlir::Value index, double extent) {
        trace(index, {0, extent - 1}, false, [&](OperandFacts &operand, Interval domain) {
          confine(operand, domain);
          operand.isIndex = true;
          operand.isDistinct |= op->hasAttr(parallelStoreAttribute);
        });
      });
      return;
    }
    const auto isBuffer = llvm::IsaPred<BaseMemRefType>;
    if ((llvm::any_of(op->getOperandTypes(), isBuffer) ||
         llvm::any_of(op->getResultTypes(), isBuffer)) &&
        llvm::any_of(op->getOperands(), [&](mlir::Value value) {
          return flow.dependsOnData(value) &&
                 (value.getType().isIndex() || op->getName().getStringRef().ends_with("gather") ||
                  op->getName().getStringRef().ends_with("scatter"));
        }))
      for (auto [operand, value] : llvm::zip(facts.operands, operands))
        operand.needsPlainData |= getElementTypeOrSelf(value).isIntOrIndex();
  }

  void visitLoop(scf::ForOp loop) {
    if (!flow.dependsOnData(loop.getInductionVar()))
      return;
    facts.decidesWork = true;
    double end = INFINITY;
    for (Operation *user : loop.getInductionVar().getUsers())
      if (isScalarAccess(user))
        forEachIndex(user, [&](mlir::Value index, double extent) {
          end = index == loop.getInductionVar() ? std::min(end, extent) : end;
        });
    const OperandFacts *start = nullptr;
    for (const mlir::Value bound : loop->getOperands().take_front(3)) {
      bool isTraced = !flow.dependsOnData(bound);
      trace(bound, {bound == loop.getStep() ? 1.0 : 0.0, std::isfinite(end) ? end : 100}, false,
            [&](OperandFacts &operand, Interval domain) {
              confine(operand, domain);
              operand.isIndex = isTraced = true;
              if (bound == loop.getLowerBound())
                start = &operand;
              else
                operand.isSorted |= start == &operand;
            });
      if (!isTraced)
        facts.isPredictable = false;
    }
  }

  /// For a value that does not depend on the data.
  bool mayBeMinusInfinity(mlir::Value value) const {
    llvm::SetVector<mlir::Value> sources;
    if (!flow.dependsOnData(value))
      sources.insert(value);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const mlir::Value source = sources[i];
      if (flow.constantOf(source) == -INFINITY)
        return true;
      if (isa_and_present<arith::ExtFOp, arith::TruncFOp>(source.getDefiningOp()))
        sources.insert(source.getDefiningOp()->getOperand(0));
      sources.insert_range(flow.sourcesOf(source));
    }
    return false;
  }

  void visitFlags(Operation *op) {
    using arith::FastMathFlags;
    if (auto math = dyn_cast<arith::ArithFastMathInterface>(op);
        math && math.getFastMathFlagsAttr())
      facts.allowsNonFinite &= !bitEnumContainsAny(math.getFastMathFlagsAttr().getValue(),
                                                   FastMathFlags::nnan | FastMathFlags::ninf);
    if (isa<arith::BitcastOp>(op) && isa<FloatType>(getElementTypeOrSelf(op->getOperand(0))))
      facts.allowsNonFinite = false;
    if (isa<arith::AddFOp>(op) &&
        llvm::any_of(op->getOperands(), [&](mlir::Value term) { return mayBeMinusInfinity(term); }))
      facts.addsMask = true;
    if (isa<math::CopySignOp>(op) && !flow.dependsOnData(op->getOperand(0)))
      facts.allowsNonFinite = false;
    if (auto integer = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
        integer && !op->getResult(0).getType().isIndex())
      facts.allowsLargeIntegers &= !integer.hasNoSignedWrap() && !integer.hasNoUnsignedWrap();
  }

  const DataFlow &flow;
  ValueRange operands;
  PayloadFacts facts;
  SetVector<mlir::Value> path;
  std::size_t steps = 0; ///< Selections can make the paths exponentially many.
};

} // namespace

PayloadFacts inferDomains(const DataFlow &flow, ArrayRef<Accumulation> accumulations,
                          ValueRange operands) {
  return Inference(flow, operands).run(accumulations);
}

} // namespace tiletune::inline transforms_instrument
