// MLIR either gives a vector access the alignment of one element, which splits it into scalar
// accesses on a GPU, or assumes that it is aligned to its own size, which may be false. This pass
// proves what holds by counting the low bits of each address that are known to be zero.

#include "transforms/passes/Passes.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Pass/Pass.h"

#include <bit>

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

/// The count for the number zero. Counts are capped at it, so sums cannot overflow.
constexpr int allZeros = 64;

int zerosOf(std::int64_t constant) {
  return std::countr_zero(static_cast<std::uint64_t>(constant));
}
int product(int a, int b) { return std::min(allZeros, a + b); }

/// The size of an element that fills a whole power of two of bytes; otherwise 0.
std::int64_t elementBytes(MemRefType type) {
  if (!type.getElementType().isIntOrFloat())
    return 0;
  const unsigned bits = type.getElementTypeBitWidth();
  return bits >= 8 && std::has_single_bit(bits) ? bits / 8 : 0;
}

/// Lower bounds on the trailing zero bits of integers and of the addresses of memrefs.
class KnownZeros {
public:
  int of(OpFoldResult number) {
    if (const std::optional<std::int64_t> constant = getConstantIntValue(number))
      return zerosOf(*constant);
    auto value = cast<mlir::Value>(number);
    if (auto found = known.find(value); found != known.end())
      return found->second;
    const int zeros = isa<BaseMemRefType>(value.getType()) ? ofMemRef(value) : ofInteger(value);
    return known[value] = zeros;
  }

  /// Of the address of `memref[indices]`.
  int ofElement(mlir::Value memref, ArrayRef<OpFoldResult> indices) {
    auto type = cast<MemRefType>(memref.getType());
    SmallVector<std::int64_t> strides;
    std::int64_t offset = 0;
    if (elementBytes(type) == 0 || failed(type.getStridesAndOffset(strides, offset)))
      return 0;
    int zeros = of(memref);
    for (auto [index, stride] : llvm::zip_equal(indices, strides)) {
      const int step =
          product(zerosOf(elementBytes(type)), ShapedType::isDynamic(stride) ? 0 : zerosOf(stride));
      zeros = std::min(zeros, product(of(index), step));
    }
    return zeros;
  }

private:
  int leastOf(ValueRange values) {
    int zeros = allZeros;
    for (const mlir::Value value : values)
      zeros = std::min(zeros, of(value));
    return zeros;
  }

  int ofExpression(AffineExpr expression, ValueRange operands, unsigned dimensions) {
    if (auto constant = dyn_cast<AffineConstantExpr>(expression))
      return zerosOf(constant.getValue());
    if (auto dimension = dyn_cast<AffineDimExpr>(expression))
      return of(operands[dimension.getPosition()]);
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
      return of(operands[dimensions + symbol.getPosition()]);
    auto binary = cast<AffineBinaryOpExpr>(expression);
    const int left = ofExpression(binary.getLHS(), operands, dimensions);
    const int right = ofExpression(binary.getRHS(), operands, dimensions);
    if (binary.getKind() == AffineExprKind::Mul)
      return product(left, right);
    if (binary.getKind() == AffineExprKind::Add || binary.getKind() == AffineExprKind::Mod)
      return std::min(left, right);
    // A quotient keeps zeros only where the division is exact.
    auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    const bool isShift =
        divisor && divisor.getValue() > 0 && llvm::isPowerOf2_64(divisor.getValue());
    return isShift ? std::max(0, left - right) : 0;
  }

  int ofInductionVariable(BlockArgument argument) {
    auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
    if (!loop)
      return 0;
    const auto variables = loop.getLoopInductionVars();
    const auto starts = loop.getLoopLowerBounds();
    const auto steps = loop.getLoopSteps();
    if (variables && starts && steps)
      for (auto [variable, start, step] : llvm::zip_equal(*variables, *starts, *steps))
        if (variable == argument)
          return std::min(of(start), of(step));
    return 0;
  }

  int ofInteger(mlir::Value value) {
    if (auto argument = dyn_cast<BlockArgument>(value))
      return ofInductionVariable(argument);
    return llvm::TypeSwitch<Operation *, int>(value.getDefiningOp())
        .Case<arith::AddIOp, arith::SubIOp, arith::RemSIOp, arith::RemUIOp, arith::OrIOp,
              arith::XOrIOp, arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp, arith::MaxUIOp,
              arith::IndexCastOp, arith::IndexCastUIOp>(
            [&](Operation *op) { return leastOf(op->getOperands()); })
        .Case([&](arith::MulIOp op) { return product(of(op.getLhs()), of(op.getRhs())); })
        .Case([&](arith::AndIOp op) { return std::max(of(op.getLhs()), of(op.getRhs())); })
        .Case([&](arith::ShLIOp op) {
          const std::int64_t shift = getConstantIntValue(op.getRhs()).value_or(0);
          return product(of(op.getLhs()),
                         static_cast<int>(std::clamp<std::int64_t>(shift, 0, allZeros)));
        })
        .Case([&](arith::SelectOp op) { return leastOf(op->getOperands().drop_front()); })
        .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>([&](auto op) {
          int zeros = allZeros;
          for (const AffineExpr result : op.getMap().getResults())
            zeros =
                std::min(zeros, ofExpression(result, op->getOperands(), op.getMap().getNumDims()));
          return zeros;
        })
        .Case([&](affine::AffineLinearizeIndexOp op) {
          int zeros = 0;
          const SmallVector<OpFoldResult> basis = op.getPaddedBasis();
          for (auto [position, index] : llvm::enumerate(op.getMultiIndex()))
            zeros = position == 0 ? of(index)
                                  : std::min(product(zeros, of(basis[position])), of(index));
          return zeros;
        })
        .Default(0);
  }

  static int ofParameter(BlockArgument argument) {
    auto function = dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
    if (!function || !argument.getOwner()->isEntryBlock())
      return 0;
    auto alignment = function.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), "llvm.align");
    return alignment ? zerosOf(alignment.getInt()) : 0;
  }

  /// Of the address of the first element.
  int ofMemRef(mlir::Value value) {
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type)
      return 0;
    if (auto argument = dyn_cast<BlockArgument>(value))
      return type.getLayout().isIdentity() ? ofParameter(argument) : 0;
    const auto declared = [&](std::optional<std::uint64_t> alignment) {
      return type.getLayout().isIdentity() ? std::countr_zero(alignment.value_or(1)) : 0;
    };
    return llvm::TypeSwitch<Operation *, int>(value.getDefiningOp())
        .Case<memref::AllocOp, memref::AllocaOp>(
            [&](auto op) { return declared(op.getAlignment()); })
        .Case([&](memref::GetGlobalOp op) {
          auto global =
              SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, op.getNameAttr());
          return global ? declared(global.getAlignment()) : 0;
        })
        .Case([&](memref::AssumeAlignmentOp op) {
          return std::max(of(op.getMemref()), zerosOf(op.getAlignment()));
        })
        .Case([&](memref::SubViewOp op) { return ofElement(op.getSource(), op.getMixedOffsets()); })
        .Case(
            [&](memref::ViewOp op) { return std::min(of(op.getSource()), of(op.getByteShift())); })
        .Case([&](memref::ReinterpretCastOp op) {
          // The offset counts from the source's base, which is its start only without a layout.
          auto source = dyn_cast<MemRefType>(op.getSource().getType());
          if (!source || !source.getLayout().isIdentity())
            return 0;
          const int size = zerosOf(std::max<std::int64_t>(1, elementBytes(type)));
          return std::min(of(op.getSource()), product(of(op.getMixedOffsets()[0]), size));
        })
        .Case<memref::CastOp, memref::MemorySpaceCastOp, memref::ExpandShapeOp,
              memref::CollapseShapeOp, memref::TransposeOp>(
            [&](Operation *op) { return of(op->getOperand(0)); })
        .Default(0);
  }

  llvm::DenseMap<mlir::Value, int> known;
};

template <typename Access>
void annotate(Access access, KnownZeros &zeros) {
  const std::int64_t element = elementBytes(access.getMemRefType());
  const VectorType vector = access.getVectorType();
  if (element == 0 || vector.getRank() != 1 || vector.isScalable())
    return;
  // More than the access's own size would let LLVM merge it with its neighbours, and the schedule
  // would no longer decide the width.
  const int useful = std::countr_zero(llvm::PowerOf2Ceil(vector.getNumElements() * element));
  const int proved = zeros.ofElement(access.getBase(), getAsOpFoldResult(access.getIndices()));
  const std::uint64_t alignment = std::uint64_t{1} << std::min(useful, proved);
  if (alignment > access.getAlignment().value_or(element))
    access.setAlignment(alignment);
}

struct ProveAlignment : PassWrapper<ProveAlignment, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ProveAlignment)

  StringRef getArgument() const override { return "tiletune-prove-alignment"; }
  StringRef getDescription() const override { return "Annotate provably aligned vector accesses"; }

  void runOnOperation() override {
    KnownZeros zeros;
    getOperation()->walk([&](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp, vector::MaskedStoreOp>(
              [&](auto access) { annotate(access, zeros); });
    });
  }
};

} // namespace

std::unique_ptr<Pass> createProveAlignmentPass() { return std::make_unique<ProveAlignment>(); }

} // namespace tiletune::inline transforms_passes
