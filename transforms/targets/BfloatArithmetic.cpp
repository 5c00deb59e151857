#include "transforms/targets/BfloatArithmetic.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tiletune::inline transforms_targets {
namespace {

bool isBfloat(const Value *value) { return value->getType()->getScalarType()->isBFloatTy(); }

class Widener {
public:
  explicit Widener(LLVMContext &context) : builder(context) {}

  /// What takes the place of `instruction`; null if it only moves its values.
  Value *rewrite(Instruction &instruction) {
    builder.SetInsertPoint(&instruction);
    const Type *type = instruction.getType();
    Value *first = instruction.getNumOperands() > 0 ? instruction.getOperand(0) : nullptr;
    if (auto *comparison = dyn_cast<FCmpInst>(&instruction)) {
      Value *left = widen(first);
      return builder.CreateFCmp(comparison->getPredicate(), left, widen(instruction.getOperand(1)));
    }
    if (auto *binary = dyn_cast<BinaryOperator>(&instruction)) {
      Value *left = widen(first);
      return round(
          builder.CreateBinOp(binary->getOpcode(), left, widen(instruction.getOperand(1))));
    }
    if (isa<UnaryOperator>(instruction))
      return builder.CreateBitCast(builder.CreateXor(as(first, builder.getInt16Ty()), 0x8000),
                                   instruction.getType());
    if (auto *cast = dyn_cast<CastInst>(&instruction); cast && !isa<BitCastInst>(cast)) {
      if (isBfloat(first))
        return builder.CreateCast(cast->getOpcode(), widen(first), instruction.getType());
      Type *doubles = type->getWithNewType(builder.getDoubleTy());
      if (isa<FPTruncInst>(cast))
        return round(first->getType()->getScalarType()->isFloatTy() ? first : roundToOdd(first));
      return round(roundToOdd(builder.CreateCast(cast->getOpcode(), first, doubles)));
    }
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || !isBfloat(call) || !call->doesNotAccessMemory() ||
        any_of(call->args(), [&](const Use &argument) { return argument->getType() != type; }))
      return nullptr;
    SmallVector<Value *> arguments;
    for (Value *argument : call->args())
      arguments.push_back(widen(argument));
    return round(
        builder.CreateIntrinsic(arguments[0]->getType(), call->getIntrinsicID(), arguments));
  }

private:
  Value *as(Value *value, Type *element) {
    return builder.CreateBitCast(value, value->getType()->getWithNewType(element));
  }

  Value *widen(Value *value) {
    Value *bits = builder.CreateZExt(as(value, builder.getInt16Ty()),
                                     value->getType()->getWithNewType(builder.getInt32Ty()));
    return as(builder.CreateShl(bits, 16), builder.getFloatTy());
  }

  /// To the nearest, and to even on a tie. A NaN stays one.
  Value *round(Value *value) {
    Value *bits = as(value, builder.getInt32Ty());
    Value *isOdd = builder.CreateAnd(builder.CreateLShr(bits, 16), 1);
    Value *rounded = builder.CreateAdd(
        builder.CreateAdd(bits, ConstantInt::get(bits->getType(), 0x7fff)), isOdd);
    Value *isNan = builder.CreateFCmpUNO(value, value);
    Value *high = builder.CreateLShr(
        builder.CreateSelect(isNan, builder.CreateOr(bits, 0x400000), rounded), 16);
    return as(builder.CreateTrunc(high, bits->getType()->getWithNewType(builder.getInt16Ty())),
              builder.getBFloatTy());
  }

  /// A float that is odd if it is inexact, so that the second rounding is still right.
  Value *roundToOdd(Value *value) {
    Value *narrow =
        builder.CreateFPTrunc(value, value->getType()->getWithNewType(builder.getFloatTy()));
    Value *back = builder.CreateFPExt(narrow, value->getType());
    Value *bits = as(narrow, builder.getInt32Ty());
    Value *size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
    Value *hasGrown =
        builder.CreateFCmpOGT(builder.CreateUnaryIntrinsic(Intrinsic::fabs, back), size);
    Value *odd =
        builder.CreateOr(builder.CreateSub(bits, builder.CreateZExt(hasGrown, bits->getType())), 1);
    return as(builder.CreateSelect(builder.CreateFCmpONE(back, value), odd, bits),
              builder.getFloatTy());
  }

  IRBuilder<> builder;
};

} // namespace

void computeBfloatsInF32(Function &function) {
  Widener widener(function.getContext());
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (!isBfloat(&instruction) && none_of(instruction.operand_values(), isBfloat))
      continue;
    if (Value *replacement = widener.rewrite(instruction)) {
      instruction.replaceAllUsesWith(replacement);
      instruction.eraseFromParent();
    }
  }
}

} // namespace tiletune::inline transforms_targets
