#include "transforms/targets/cpu/CpuGlue.h"

#include "core/Kernel.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tiletune::inline transforms_targets_cpu {
namespace {

/// Nontemporal stores are not ordered, so other threads could see the work done before they land.
void fenceStreamingStores(IRBuilder<> &builder, const Function &function) {
  if (any_of(instructions(function), [](const Instruction &instruction) {
        return instruction.hasMetadata(LLVMContext::MD_nontemporal);
      }))
    builder.CreateFence(AtomicOrdering::SequentiallyConsistent);
}

/// Defines `void(captures *, begin, end)`, which runs the chunks of a range that is not empty.
Function *defineRange(Function &chunk, StructType *captures) {
  LLVMContext &context = chunk.getContext();
  IRBuilder<> builder(context);
  Type *index = builder.getInt64Ty();
  Function *range = Function::Create(
      FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), index, index}, false),
      GlobalValue::InternalLinkage, chunk.getName() + ".range", chunk.getParent());
  BasicBlock *entry = BasicBlock::Create(context, "", range);
  BasicBlock *loop = BasicBlock::Create(context, "", range);
  BasicBlock *exit = BasicBlock::Create(context, "", range);

  builder.SetInsertPoint(entry);
  SmallVector<llvm::Value *> arguments = {nullptr};
  for (unsigned i = 0; i < captures->getNumElements(); ++i)
    arguments.push_back(builder.CreateLoad(captures->getElementType(i),
                                           builder.CreateStructGEP(captures, range->getArg(0), i)));
  builder.CreateBr(loop);

  builder.SetInsertPoint(loop);
  PHINode *current = builder.CreatePHI(index, 2);
  arguments[0] = current;
  builder.CreateCall(&chunk, arguments);
  chunk.addFnAttr(Attribute::AlwaysInline);
  llvm::Value *next = builder.CreateNSWAdd(current, builder.getInt64(1));
  current->addIncoming(range->getArg(1), entry);
  current->addIncoming(next, loop);
  builder.CreateCondBr(builder.CreateICmpSLT(next, range->getArg(2)), loop, exit);

  builder.SetInsertPoint(exit);
  fenceStreamingStores(builder, chunk);
  builder.CreateRetVoid();
  return range;
}

} // namespace

void defineDispatch(Function &dispatch, Function &chunk) {
  LLVMContext &context = chunk.getContext();
  StructType *captures = StructType::get(context, chunk.getFunctionType()->params().drop_front());
  IRBuilder<> builder(BasicBlock::Create(context, "", &dispatch));
  dispatch.addFnAttr(Attribute::AlwaysInline);
  llvm::Value *storage = builder.CreateAlloca(captures);
  for (unsigned i = 0; i < captures->getNumElements(); ++i)
    builder.CreateStore(dispatch.getArg(i + 1), builder.CreateStructGEP(captures, storage, i));
  const FunctionCallee parallelFor = dispatch.getParent()->getOrInsertFunction(
      parallelForSymbol, builder.getVoidTy(), builder.getInt64Ty(), builder.getPtrTy(),
      builder.getPtrTy());
  builder.CreateCall(parallelFor, {dispatch.getArg(0), defineRange(chunk, captures), storage});
  builder.CreateRetVoid();
}

void retypeStreamingStores(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *store = dyn_cast<StoreInst>(&instruction);
    if (!store || !store->hasMetadata(LLVMContext::MD_nontemporal))
      continue;
    auto *type = dyn_cast<FixedVectorType>(store->getValueOperand()->getType());
    if (!type || !type->getElementType()->is16bitFPTy() || type->getNumElements() % 2 != 0)
      continue;
    IRBuilder<> builder(store);
    Type *wide = FixedVectorType::get(builder.getFloatTy(), type->getNumElements() / 2);
    // The fence emits no code. Without it the cast would be folded back into the store.
    store->setOperand(0, builder.CreateArithmeticFence(
                             builder.CreateBitCast(store->getValueOperand(), wide), wide));
  }
}

void scalarizeSingleLaneStores(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *store = dyn_cast<IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != Intrinsic::masked_store)
      continue;
    auto *type = cast<FixedVectorType>(store->getArgOperand(0)->getType());
    const APInt lanes = possiblyDemandedEltsInMask(store->getArgOperand(2));
    if (!isa<Constant>(store->getArgOperand(2)) || lanes.popcount() != 1 ||
        type->getScalarSizeInBits() < 8)
      continue;
    IRBuilder<> builder(store);
    const unsigned lane = lanes.countr_zero();
    builder.CreateAlignedStore(
        builder.CreateExtractElement(store->getArgOperand(0), lane),
        builder.CreateConstGEP1_64(type->getElementType(), store->getArgOperand(1), lane), Align());
    store->eraseFromParent();
  }
}

void defineEntry(Function &kernel) {
  Module &module = *kernel.getParent();
  for (GlobalValue &global : module.global_values())
    if (!global.isDeclaration())
      global.setLinkage(GlobalValue::InternalLinkage);

  IRBuilder<> builder(module.getContext());
  Function *entry =
      Function::Create(FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
                       GlobalValue::ExternalLinkage, cpuEntrySymbol, module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", entry));
  SmallVector<llvm::Value *> arguments;
  for (const Argument &parameter : kernel.args()) {
    llvm::Value *pointer = builder.CreateLoad(
        builder.getPtrTy(),
        builder.CreateConstGEP1_64(builder.getPtrTy(), entry->getArg(0), parameter.getArgNo()));
    Type *type = parameter.getType();
    arguments.push_back(type->isPointerTy() ? builder.CreateAddrSpaceCast(pointer, type)
                                            : builder.CreateLoad(type, pointer));
  }
  builder.CreateCall(&kernel, arguments);
  kernel.addFnAttr(Attribute::AlwaysInline);
  fenceStreamingStores(builder, kernel);
  builder.CreateRetVoid();
}

} // namespace tiletune::inline transforms_targets_cpu
