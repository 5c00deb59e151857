#include "transforms/targets/MaskedLoops.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tiletune::inline transforms_targets {
namespace {

/// Up to this many in a function, the branches are cheap enough.
constexpr unsigned mostUnrolledLanes = 512;

struct MaskedAccess {
  IntrinsicInst *call;
  llvm::Value *pointer;
  llvm::Value *mask;
  llvm::Value *values; ///< Those to store, or those of the lanes that are not loaded.

  FixedVectorType *type() const { return cast<FixedVectorType>(values->getType()); }
  bool loads() const { return call->getIntrinsicID() == Intrinsic::masked_load; }
};

std::optional<MaskedAccess> asNarrowMaskedAccess(Instruction &instruction) {
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call ||
      !is_contained({Intrinsic::masked_load, Intrinsic::masked_store}, call->getIntrinsicID()))
    return std::nullopt;
  const auto operand = [&](unsigned i) { return call->getArgOperand(i); };
  const MaskedAccess access = call->getIntrinsicID() == Intrinsic::masked_load
                                  ? MaskedAccess{call, operand(0), operand(1), operand(2)}
                                  : MaskedAccess{call, operand(1), operand(2), operand(0)};
  if (isa<Constant>(access.mask) || access.type()->getNumElements() > 64 ||
      !is_contained({8U, 16U}, access.type()->getScalarSizeInBits()))
    return std::nullopt;
  return access;
}

/// The vector lies in `slot` while the loop copies each lane whose bit is set in the mask.
void expand(const MaskedAccess &access, AllocaInst *slot) {
  BasicBlock *before = access.call->getParent();
  BasicBlock *after = before->splitBasicBlock(access.call);
  BasicBlock *loop = BasicBlock::Create(before->getContext(), "", before->getParent(), after);
  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(before);
  builder.CreateAlignedStore(access.values, slot, slot->getAlign());
  llvm::Value *bits =
      builder.CreateZExt(builder.CreateBitCast(builder.CreateFreeze(access.mask),
                                               builder.getIntNTy(access.type()->getNumElements())),
                         builder.getInt64Ty());
  builder.CreateCondBr(builder.CreateIsNull(bits), after, loop);

  builder.SetInsertPoint(loop);
  PHINode *left = builder.CreatePHI(builder.getInt64Ty(), 2);
  llvm::Value *lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder.getTrue());
  Type *element = builder.getIntNTy(access.type()->getScalarSizeInBits());
  llvm::Value *from = builder.CreateGEP(element, access.loads() ? access.pointer : slot, lane);
  llvm::Value *to = builder.CreateGEP(element, access.loads() ? slot : access.pointer, lane);
  builder.CreateStore(builder.CreateLoad(element, from), to);
  llvm::Value *rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt64(1)));
  left->addIncoming(bits, before);
  left->addIncoming(rest, loop);
  builder.CreateCondBr(builder.CreateIsNull(rest), after, loop);

  builder.SetInsertPoint(access.call);
  if (access.loads())
    access.call->replaceAllUsesWith(
        builder.CreateAlignedLoad(access.type(), slot, slot->getAlign()));
  access.call->eraseFromParent();
}

} // namespace

void loopOverMaskedLanes(Function &function) {
  SmallVector<Instruction *> calls;
  unsigned lanes = 0;
  for (Instruction &instruction : instructions(function)) {
    if (const std::optional<MaskedAccess> access = asNarrowMaskedAccess(instruction)) {
      calls.push_back(&instruction);
      lanes += access->type()->getNumElements();
    }
  }
  if (lanes <= mostUnrolledLanes)
    return;
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  AllocaInst *slot = builder.CreateAlloca(FixedVectorType::get(builder.getInt16Ty(), 64));
  slot->setAlignment(Align(32));
  // One access may take the result of another, so the operands are read anew.
  for (Instruction *call : calls)
    if (const std::optional<MaskedAccess> access = asNarrowMaskedAccess(*call))
      expand(*access, slot);
}

} // namespace tiletune::inline transforms_targets
