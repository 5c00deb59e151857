#include "transforms/targets/NarrowFloatMoves.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tiletune::inline transforms_targets {
namespace {

bool isNarrow(const llvm::Value *value) { return value->getType()->getScalarType()->isBFloatTy(); }

Type *integerTypeOf(const llvm::Value *value) {
  Type *type = value->getType();
  return isNarrow(value) ? type->getWithNewType(Type::getInt16Ty(type->getContext())) : type;
}

bool onlyMoves(const Instruction &instruction) {
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return is_contained({Intrinsic::masked_load, Intrinsic::masked_store, Intrinsic::masked_gather,
                         Intrinsic::masked_scatter},
                        call->getIntrinsicID());
  return isa<LoadInst, StoreInst, ShuffleVectorInst, InsertElementInst, ExtractElementInst,
             SelectInst, PHINode>(instruction);
}

/// Puts the same instruction on integers before `instruction`.
Instruction *retype(IRBuilder<> &builder, Instruction &instruction) {
  SmallVector<llvm::Value *> operands;
  auto *phi = dyn_cast<PHINode>(&instruction);
  for (const Use &operand : instruction.operands()) {
    builder.SetInsertPoint(phi ? phi->getIncomingBlock(operand)->getTerminator() : &instruction);
    // A block that is listed twice must give the same value.
    const unsigned first =
        phi ? phi->getBasicBlockIndex(phi->getIncomingBlock(operand)) : operands.size();
    operands.push_back(first < operands.size()
                           ? operands[first]
                           : builder.CreateBitCast(operand, integerTypeOf(operand)));
  }
  builder.SetInsertPoint(&instruction);
  if (auto *call = dyn_cast<IntrinsicInst>(&instruction)) {
    CallInst *copy = builder.CreateIntrinsic(integerTypeOf(call), call->getIntrinsicID(),
                                             ArrayRef(operands).drop_back());
    copy->setAttributes(call->getAttributes());
    return copy;
  }
  Instruction *copy = builder.Insert(instruction.clone());
  copy->dropPoisonGeneratingFlags();
  copy->mutateType(integerTypeOf(copy));
  for (auto [i, operand] : enumerate(operands))
    copy->setOperand(i, operand);
  return copy;
}

} // namespace

void moveNarrowFloatsAsIntegers(Function &function) {
  SmallVector<Instruction *> moves;
  for (Instruction &instruction : instructions(function))
    if (onlyMoves(instruction) &&
        (isNarrow(&instruction) || any_of(instruction.operand_values(), isNarrow)))
      moves.push_back(&instruction);
  IRBuilder<> builder(function.getContext());
  for (Instruction *move : moves) {
    Instruction *copy = retype(builder, *move);
    if (isa<PHINode>(move))
      builder.SetInsertPoint(move->getParent()->getFirstInsertionPt());
    if (isNarrow(move))
      move->replaceAllUsesWith(builder.CreateBitCast(copy, move->getType()));
    move->eraseFromParent();
  }
  // The casts between one move and the next cancel out.
  for (Instruction &instruction : instructions(function)) {
    auto *inner =
        isa<BitCastInst>(instruction) ? dyn_cast<BitCastInst>(instruction.getOperand(0)) : nullptr;
    if (inner && isNarrow(inner) && inner->getSrcTy() == instruction.getType())
      instruction.replaceAllUsesWith(inner->getOperand(0));
  }
}

} // namespace tiletune::inline transforms_targets
