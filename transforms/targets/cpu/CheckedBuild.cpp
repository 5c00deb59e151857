#include "transforms/targets/cpu/CheckedBuild.h"

#include "transforms/targets/cpu/CheckedBuffers.h"
#include "transforms/targets/cpu/MemoryAccesses.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetFolder.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace tiletune::inline transforms_targets_cpu {
namespace {

using accesshooks::maxLanes;

struct Site {
  Instruction *instruction;
  LaneAccess access;
};

/// Emits calls to the hooks in one function.
class HookCalls {
public:
  explicit HookCalls(Function &function)
      : function(function), builder(function.getContext(), TargetFolder(function.getDataLayout())) {
  }

  /// With a `stride`, it describes the first iteration of a loop.
  void report(Instruction *before, const LaneAccess &access, Value *stride = nullptr) {
    builder.SetInsertPoint(before);
    Value *laneBytes = builder.CreateZExt(access.laneBytes, builder.getInt64Ty());
    const bool scattered = access.address->getType()->isVectorTy();
    const unsigned lanes =
        access.mask ? cast<FixedVectorType>(access.mask->getType())->getNumElements() : 1;
    for (unsigned first = 0; first < lanes; first += maxLanes) {
      const unsigned count = std::min(maxLanes, lanes - first);
      Value *address = access.address;
      if (scattered)
        address = inMemory(slice(address, first, count, count));
      else if (first > 0)
        address = builder.CreatePtrAdd(address, builder.CreateMul(laneBytes, number(first)));
      SmallVector<Value *> arguments = {
          number(static_cast<std::uint64_t>(access.use)),
          builder.CreateAddrSpaceCast(address, builder.getPtrTy()), laneBytes,
          access.mask ? bitsOf(access.mask, first, count) : number(1)};
      if (stride) {
        arguments.push_back(stride);
        call(accesshooks::stridedHook, arguments);
      } else {
        call(scattered ? accesshooks::scatteredHook : accesshooks::accessHook, arguments);
      }
    }
  }

  void reportLoop(Instruction *before, Value *repeats) {
    builder.SetInsertPoint(before);
    call(accesshooks::loopHook,
         builder.CreateAdd(builder.CreateZExtOrTrunc(repeats, builder.getInt64Ty()), number(1)));
  }

private:
  Value *number(std::uint64_t value) { return builder.getInt64(value); }

  void call(const char *hook, ArrayRef<Value *> arguments) {
    const auto types = map_to_vector(arguments, [](Value *value) { return value->getType(); });
    builder.CreateCall(function.getParent()->getOrInsertFunction(
                           hook, FunctionType::get(builder.getVoidTy(), types, false)),
                       arguments);
  }

  /// `count` lanes from `first` on, then zeros up to `width` lanes.
  Value *slice(Value *vector, unsigned first, unsigned count, unsigned width) {
    const unsigned lanes = cast<FixedVectorType>(vector->getType())->getNumElements();
    if (count == lanes && width == lanes)
      return vector;
    SmallVector<int> chosen;
    for (unsigned lane = 0; lane < width; ++lane)
      chosen.push_back(static_cast<int>(lane < count ? first + lane : lanes));
    return builder.CreateShuffleVector(vector, Constant::getNullValue(vector->getType()), chosen);
  }

  Value *bitsOf(Value *mask, unsigned first, unsigned count) {
    if (auto *constant = dyn_cast<Constant>(mask))
      mask = Constant::replaceUndefsWith(constant, builder.getFalse());
    const unsigned width = std::max(8U, bit_ceil(count));
    return builder.CreateZExt(
        builder.CreateBitCast(slice(mask, first, count, width), builder.getIntNTy(width)),
        builder.getInt64Ty());
  }

  Value *inMemory(Value *addresses) {
    if (!scratch)
      scratch = IRBuilder<>(&function.front().front())
                    .CreateAlloca(ArrayType::get(builder.getPtrTy(), maxLanes));
    builder.CreateAlignedStore(addresses, scratch, scratch->getAlign());
    return scratch;
  }

  Function &function;
  IRBuilder<TargetFolder> builder;
  AllocaInst *scratch = nullptr;
};

/// Reports all the accesses of an innermost loop before it starts, where their addresses are
/// affine.
class LoopSummaries {
public:
  explicit LoopSummaries(Function &function)
      : dominators(function), loops(dominators), assumptions(function),
        libraryFacts(function.getParent()->getTargetTriple()), library(libraryFacts),
        evolution(function, library, assumptions, dominators, loops),
        expander(evolution, "hook", /*PreserveLCSSA=*/false) {
    for (Loop *loop : to_vector(loops))
      simplifyLoop(loop, &dominators, &loops, nullptr, &assumptions, nullptr, false);
  }

  /// Null outside the innermost loops.
  Loop *innermostLoopOf(const BasicBlock *block) const {
    Loop *loop = loops.getLoopFor(block);
    return loop && loop->isInnermost() ? loop : nullptr;
  }

  /// Reports all of `sites` or, since their order matters, none.
  bool report(Loop &loop, ArrayRef<Site> sites, HookCalls &hooks) {
    if (!loop.getLoopPreheader() || !loop.getLoopLatch() ||
        loop.getExitingBlock() != loop.getLoopLatch() || changesBuffers(loop))
      return false;
    Instruction *before = loop.getLoopPreheader()->getTerminator();
    const auto isKnown = [&](const SCEV *value) {
      return !isa<SCEVCouldNotCompute>(value) && evolution.isLoopInvariant(value, &loop) &&
             expander.isSafeToExpandAt(value, before);
    };
    const SCEV *repeats = evolution.getBackedgeTakenCount(&loop);
    if (!isKnown(repeats))
      return false;
    SmallVector<std::pair<const SCEV *, const SCEV *>> walks;
    for (const auto &[instruction, access] : sites) {
      if (!dominators.dominates(instruction->getParent(), loop.getLoopLatch()) ||
          access.address->getType()->isVectorTy() || !loop.isLoopInvariant(access.laneBytes) ||
          (access.mask && !loop.isLoopInvariant(access.mask)))
        return false;
      const auto [start, stride] = walks.emplace_back(startAndStride(loop, access.address));
      if (!isKnown(start) || !isKnown(stride))
        return false;
    }
    for (auto [site, walk] : zip_equal(sites, walks)) {
      LaneAccess first = site.access;
      first.address = expand(walk.first, before);
      hooks.report(before, first, expand(walk.second, before));
    }
    hooks.reportLoop(before, expand(repeats, before));
    return true;
  }

private:
  /// Whether it may allocate, free, or make accesses in another function.
  static bool changesBuffers(const Loop &loop) {
    return any_of(loop.blocks(), [](const BasicBlock *block) {
      return any_of(*block, [](const Instruction &instruction) {
        const auto *call = dyn_cast<CallBase>(&instruction);
        if (!call || isa<IntrinsicInst>(call))
          return isa<AllocaInst>(instruction);
        const Function *callee = call->getCalledFunction();
        return !callee || !callee->isDeclaration() ||
               any_of(callee->getFunctionType()->subtypes(), IsaPred<PointerType>);
      });
    });
  }

  std::pair<const SCEV *, const SCEV *> startAndStride(const Loop &loop, Value *address) {
    const SCEV *value = evolution.getSCEV(address);
    if (const auto *moving = dyn_cast<SCEVAddRecExpr>(value); moving && moving->getLoop() == &loop)
      return {moving->getStart(), moving->getStepRecurrence(evolution)};
    return {value, evolution.getZero(Type::getInt64Ty(address->getContext()))};
  }

  Value *expand(const SCEV *value, Instruction *before) {
    return expander.expandCodeFor(value, value->getType(), before);
  }

  DominatorTree dominators;
  LoopInfo loops;
  AssumptionCache assumptions;
  TargetLibraryInfoImpl libraryFacts;
  TargetLibraryInfo library;
  ScalarEvolution evolution;
  SCEVExpander expander;
};

/// The kernel's own run shows whether its accesses are aligned as its instructions need. Other
/// instructions are chosen for this build, and they must not need more.
void dropAlignment(Instruction &instruction) {
  if (isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic()) {
    setLoadStoreAlignment(&instruction, Align(1));
    instruction.setMetadata(LLVMContext::MD_nontemporal, nullptr);
  }
}

void hookFunction(Function &function, std::set<std::string> &unknown) {
  LoopSummaries summaries(function);
  MapVector<Loop *, SmallVector<Site>> sites;
  for (BasicBlock *block : ReversePostOrderTraversal(&function))
    for (Instruction &instruction : *block) {
      dropAlignment(instruction);
      if (const std::optional<std::vector<LaneAccess>> accesses = accessesOf(instruction)) {
        for (const LaneAccess &access : *accesses)
          sites[summaries.innermostLoopOf(block)].push_back({&instruction, access});
      } else {
        const Function *callee = cast<CallBase>(instruction).getCalledFunction();
        unknown.insert(callee ? callee->getName().str() : "inline assembly");
      }
    }
  HookCalls hooks(function);
  for (auto &[loop, inLoop] : sites)
    if (!loop || !summaries.report(*loop, inLoop, hooks))
      for (const auto &[instruction, access] : inLoop)
        hooks.report(instruction, access);
}

} // namespace

std::set<std::string> addAccessHooks(Module &module) {
  declareBuffers(module);
  std::set<std::string> unknown;
  for (Function &function : module)
    if (!function.isDeclaration())
      hookFunction(function, unknown);
  return unknown;
}

} // namespace tiletune::inline transforms_targets_cpu
