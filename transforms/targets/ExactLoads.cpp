#include "transforms/targets/ExactLoads.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <bit>

using namespace llvm;

namespace tiletune::inline transforms_targets {
namespace {

/// Replaces `load`, whose first operand is its address. Lanes that are not `wanted` are those of
/// `result`.
void split(Instruction &load, Align alignment, ArrayRef<bool> wanted, llvm::Value *result) {
  Type *element = load.getType()->getScalarType();
  const std::uint64_t size = load.getDataLayout().getTypeStoreSize(element);
  IRBuilder<> builder(&load);
  for (std::size_t first = 0; first < wanted.size();) {
    const std::size_t run = wanted.drop_front(first).take_while(std::identity()).size();
    if (run == 0) {
      ++first;
      continue;
    }
    const std::size_t count = std::bit_floor(run);
    LoadInst *piece =
        builder.CreateAlignedLoad(FixedVectorType::get(element, count),
                                  builder.CreateConstGEP1_64(element, load.getOperand(0), first),
                                  commonAlignment(alignment, first * size));
    for (std::size_t lane = 0; lane < count; ++lane)
      result =
          builder.CreateInsertElement(result, builder.CreateExtractElement(piece, lane), first++);
  }
  load.replaceAllUsesWith(result);
  load.eraseFromParent();
}

} // namespace

void splitPartialLoads(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *type = dyn_cast<FixedVectorType>(instruction.getType());
    if (!type || type->getScalarSizeInBits() % 8 != 0)
      continue;
    SmallVector<bool> wanted(type->getNumElements(), true);
    if (auto *load = dyn_cast<LoadInst>(&instruction)) {
      if (load->isSimple() && !std::has_single_bit(wanted.size()))
        split(*load, load->getAlign(), wanted, PoisonValue::get(type));
      continue;
    }
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::masked_load)
      continue;
    if (auto *mask = dyn_cast<Constant>(call->getArgOperand(1))) {
      for (unsigned lane = 0; lane < wanted.size(); ++lane)
        wanted[lane] = mask->getAggregateElement(lane)->isOneValue();
      split(*call, call->getParamAlign(0).valueOrOne(), wanted, call->getArgOperand(2));
    }
  }
}

} // namespace tiletune::inline transforms_targets
