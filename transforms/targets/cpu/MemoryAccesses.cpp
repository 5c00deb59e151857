#include "transforms/targets/cpu/MemoryAccesses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

#include <numeric>

using namespace llvm;

namespace tiletune::inline transforms_targets_cpu {
namespace {

using Kind = accesshooks::Use;
using Accesses = std::vector<LaneAccess>;

unsigned lanesOf(const Value &value) {
  const auto *type = dyn_cast<FixedVectorType>(value.getType());
  return type ? type->getNumElements() : 1;
}

APInt usedLanes(const Value &vector, int depth);

APInt lanesUsedBy(const Use &use, int depth) {
  const unsigned lanes = lanesOf(*use);
  const auto *user = cast<Instruction>(use.getUser());
  if (isa<ExtractElementInst>(user))
    if (const auto *lane = dyn_cast<ConstantInt>(user->getOperand(1));
        lane && lane->getValue().ult(lanes))
      return APInt::getOneBitSet(lanes, lane->getZExtValue());
  if (depth == 0 || !user->getType()->isVectorTy())
    return APInt::getAllOnes(lanes);
  if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(user)) {
    std::array<APInt, 2> used;
    getShuffleDemandedElts(static_cast<int>(lanes), shuffle->getShuffleMask(),
                           usedLanes(*user, depth - 1), used[0], used[1],
                           /*AllowUndefElts=*/true);
    return used.at(use.getOperandNo());
  }
  const unsigned resultLanes = lanesOf(*user);
  const bool follows = isa<BitCastInst>(user)
                           ? resultLanes % lanes == 0 || lanes % resultLanes == 0
                           : resultLanes == lanes && isNotCrossLaneOperation(user);
  return follows ? APIntOps::ScaleBitMask(usedLanes(*user, depth - 1), lanes)
                 : APInt::getAllOnes(lanes);
}

/// The lanes of `vector` that may have an effect, going by `depth` steps of its uses.
APInt usedLanes(const Value &vector, int depth) {
  APInt used = APInt::getZero(lanesOf(vector));
  for (const Use &use : vector.uses())
    if ((used |= lanesUsedBy(use, depth)).isAllOnes())
      break;
  return used;
}

/// Whether `value` is only the first guess of a compare-and-swap loop, which corrects a stale one.
bool isFirstGuess(const Value &value) {
  if (!value.hasOneUse())
    return false;
  const User *user = value.user_back();
  if (isa<BitCastInst>(user))
    return isFirstGuess(*user);
  return isa<PHINode>(user) && any_of(user->users(), [&](const User *next) {
           const auto *swap = dyn_cast<AtomicCmpXchgInst>(next);
           return swap && swap->getCompareOperand() == user;
         });
}

class Describer {
public:
  explicit Describer(Instruction &instruction)
      : builder(&instruction), layout(instruction.getDataLayout()) {}

  LaneAccess whole(Kind use, Value *address, Type *type) {
    return {use, address, builder.getInt64(layout.getTypeStoreSize(type))};
  }

  /// LLVM's vectorizers turn strided loads into a wide load and a shuffle. The lanes in between may
  /// belong to another chunk.
  Accesses describe(LoadInst &load) {
    Value *address = load.getPointerOperand();
    Type *type = load.getType();
    if (load.isAtomic() || isFirstGuess(load))
      return {whole(Kind::Atomic, address, type)};
    if (!type->isVectorTy() || !layout.typeSizeEqualsStoreSize(type->getScalarType()))
      return {whole(Kind::Read, address, type)};
    const APInt used = usedLanes(load, /*depth=*/8);
    if (used.isAllOnes())
      return {whole(Kind::Read, address, type)};
    SmallVector<Constant *> mask;
    for (unsigned lane = 0; lane < used.getBitWidth(); ++lane)
      mask.push_back(builder.getInt1(used[lane]));
    return {whole(Kind::Fetch, address, type),
            masked(Kind::Read, address, load, ConstantVector::get(mask))};
  }

  std::optional<Accesses> describe(IntrinsicInst &call) {
    const auto at = [&](unsigned index) { return call.getArgOperand(index); };
    if (auto *copy = dyn_cast<AnyMemTransferInst>(&call))
      return Accesses{{Kind::Read, copy->getRawSource(), copy->getLength()},
                      {Kind::Write, copy->getRawDest(), copy->getLength()}};
    if (auto *fill = dyn_cast<AnyMemSetInst>(&call))
      return Accesses{{Kind::Write, fill->getRawDest(), fill->getLength()}};
    if (auto *predicated = dyn_cast<VPIntrinsic>(&call))
      return Accesses{describePredicated(*predicated)};
    switch (call.getIntrinsicID()) {
    case Intrinsic::masked_load:
    case Intrinsic::masked_gather:
      return Accesses{masked(Kind::Read, at(0), call, at(1))};
    case Intrinsic::masked_store:
    case Intrinsic::masked_scatter:
      return Accesses{masked(Kind::Write, at(1), *at(0), at(2))};
    case Intrinsic::masked_expandload:
      return Accesses{packed(Kind::Read, at(0), call, at(1))};
    case Intrinsic::masked_compressstore:
      return Accesses{packed(Kind::Write, at(1), *at(0), at(2))};
    case Intrinsic::prefetch:
    case Intrinsic::stackrestore:
      return Accesses();
    default:
      return describeX86(call);
    }
  }

private:
  Value *laneBytesOf(const Value &data) {
    return builder.getInt64(layout.getTypeAllocSize(data.getType()->getScalarType()));
  }

  LaneAccess masked(Kind use, Value *address, const Value &data, Value *mask) {
    return {use, address, laneBytesOf(data), mask};
  }

  /// The active lanes lie side by side in memory.
  LaneAccess packed(Kind use, Value *address, const Value &data, Value *mask) {
    Value *count = builder.CreateAddReduce(
        builder.CreateZExt(mask, mask->getType()->getWithNewType(builder.getInt64Ty())));
    return {use, address, builder.CreateMul(count, laneBytesOf(data))};
  }

  LaneAccess describePredicated(VPIntrinsic &call) {
    const Value *stored = call.getMemoryDataParam();
    const Value &data = stored ? *stored : call;
    const auto numbers = [&](Type *type) {
      return builder.CreateStepVector(FixedVectorType::get(type, lanesOf(data)));
    };
    const auto splat = [&](Value *value) {
      return builder.CreateVectorSplat(lanesOf(data), value);
    };
    Value *address = call.getMemoryPointerParam();
    if (call.getIntrinsicID() == Intrinsic::experimental_vp_strided_load ||
        call.getIntrinsicID() == Intrinsic::experimental_vp_strided_store) {
      Value *stride = builder.CreateSExt(call.getArgOperand(stored ? 2 : 1), builder.getInt64Ty());
      address = builder.CreatePtrAdd(address,
                                     builder.CreateMul(numbers(stride->getType()), splat(stride)));
    }
    Value *length = call.getVectorLengthParam();
    Value *within = builder.CreateICmpULT(numbers(length->getType()), splat(length));
    return masked(stored ? Kind::Write : Kind::Read, address, data,
                  builder.CreateLogicalAnd(within, call.getMaskParam()));
  }

  /// Before AVX-512, a mask is the sign bits of a vector.
  Value *signsOf(Value *mask) {
    return builder.CreateIsNeg(
        builder.CreateBitCast(mask, VectorType::getInteger(cast<VectorType>(mask->getType()))));
  }

  LaneAccess indexed(Kind use, Value *base, Value *indices, Value *scale, const Value &data,
                     Value *mask) {
    SmallVector<int> lanes(std::min(lanesOf(data), lanesOf(*indices)));
    std::iota(lanes.begin(), lanes.end(), 0);
    Type *unit = ArrayType::get(builder.getInt8Ty(), cast<ConstantInt>(scale)->getZExtValue());
    return masked(use, builder.CreateGEP(unit, base, builder.CreateShuffleVector(indices, lanes)),
                  data, builder.CreateShuffleVector(signsOf(mask), lanes));
  }

  std::optional<Accesses> describeX86(IntrinsicInst &call) {
    const auto at = [&](unsigned index) { return call.getArgOperand(index); };
    const StringRef name = call.getCalledFunction()->getName();
    if (!name.starts_with("llvm.x86.avx"))
      return std::nullopt;
    if (name.contains(".maskload."))
      return Accesses{masked(Kind::Read, at(0), call, signsOf(at(1)))};
    if (name.contains(".maskstore."))
      return Accesses{masked(Kind::Write, at(0), *at(2), signsOf(at(1)))};
    if (name.contains("avx2.gather.") || name.contains("avx512.mask.gather"))
      return Accesses{indexed(Kind::Read, at(1), at(2), at(4), call, at(3))};
    if (name.contains("avx512.mask.scatter"))
      return Accesses{indexed(Kind::Write, at(0), at(2), at(4), *at(3), at(1))};
    return std::nullopt;
  }

  IRBuilder<> builder;
  const DataLayout &layout;
};

} // namespace

std::optional<Accesses> accessesOf(Instruction &instruction) {
  if (!instruction.mayReadOrWriteMemory())
    return Accesses();
  Describer describer(instruction);
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return describer.describe(*load);
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return Accesses{describer.whole(store->isAtomic() ? Kind::Atomic : Kind::Write,
                                    store->getPointerOperand(), store->getAccessType())};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return Accesses{
        describer.whole(Kind::Atomic, instruction.getOperand(0), instruction.getAccessType())};
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call || none_of(call->args(), [](const Use &argument) {
        return argument->getType()->isPtrOrPtrVectorTy();
      }))
    return Accesses();
  if (auto *intrinsic = dyn_cast<IntrinsicInst>(call))
    return intrinsic->isAssumeLikeIntrinsic() ? Accesses() : describer.describe(*intrinsic);
  return call->isInlineAsm() ? std::nullopt : std::optional(Accesses());
}

} // namespace tiletune::inline transforms_targets_cpu
