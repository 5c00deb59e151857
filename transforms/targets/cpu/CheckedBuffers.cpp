#include "transforms/targets/cpu/CheckedBuffers.h"

#include "core/AccessHooks.h"
#include "core/Kernel.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace llvm;

namespace tiletune::inline transforms_targets_cpu {
namespace {

using accesshooks::paddingBytes;
using accesshooks::Storage;

constexpr StringLiteral workspaceFlag = "tiletune.workspace";

void declare(IRBuilder<> &builder, Storage storage, llvm::Value *address, llvm::Value *bytes) {
  const FunctionCallee hook = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      accesshooks::bufferHook, builder.getVoidTy(), builder.getInt64Ty(), builder.getPtrTy(),
      builder.getInt64Ty());
  builder.CreateCall(hook, {builder.getInt64(static_cast<std::uint64_t>(storage)),
                            builder.CreateAddrSpaceCast(address, builder.getPtrTy()), bytes});
}

void padAndDeclare(AllocaInst &buffer) {
  IRBuilder<> builder(&buffer);
  // One that is made in a loop may be made many times over.
  const std::uint64_t padding =
      alignTo(buffer.isStaticAlloca() ? paddingBytes : 1, buffer.getAlign());
  llvm::Value *bytes = builder.CreateMul(
      builder.CreateZExt(buffer.getArraySize(), builder.getInt64Ty()),
      builder.getInt64(buffer.getDataLayout().getTypeAllocSize(buffer.getAllocatedType())));
  AllocaInst *padded =
      builder.CreateAlloca(builder.getInt8Ty(), buffer.getAddressSpace(),
                           builder.CreateAdd(bytes, builder.getInt64(2 * padding)));
  padded->setAlignment(buffer.getAlign());
  llvm::Value *start = builder.CreatePtrAdd(padded, builder.getInt64(padding));
  declare(builder, Storage::Stack, start, bytes);
  for (User *user : make_early_inc_range(buffer.users()))
    if (cast<Instruction>(user)->isLifetimeStartOrEnd())
      cast<Instruction>(user)->eraseFromParent();
  buffer.replaceAllUsesWith(start);
  buffer.eraseFromParent();
}

GlobalVariable &padded(GlobalVariable &global) {
  Type *padding = ArrayType::get(Type::getInt8Ty(global.getContext()), paddingBytes);
  Constant *contents =
      ConstantStruct::getAnon({global.getInitializer(), Constant::getNullValue(padding)});
  // The module owns it.
  auto *longer = new GlobalVariable(*global.getParent(), contents->getType(), global.isConstant(),
                                    global.getLinkage(), contents, "", &global,
                                    global.getThreadLocalMode(), global.getAddressSpace());
  longer->setAlignment(global.getDataLayout().getPreferredAlign(&global));
  global.replaceAllUsesWith(longer);
  global.eraseFromParent();
  return *longer;
}

} // namespace

WorkspaceLayout workspaceLayoutOf(mlir::func::FuncOp kernel) {
  WorkspaceLayout layout{kernel.getNumArguments() - 1};
  for (mlir::Operation *user : kernel.getArguments().back().getUsers()) {
    auto view = dyn_cast<mlir::memref::ViewOp>(user);
    const std::optional<std::int64_t> offset =
        view ? mlir::getConstantIntValue(view.getByteShift()) : std::nullopt;
    if (!offset || !view.getType().hasStaticShape())
      return {};
    const std::uint64_t element =
        mlir::DataLayout::closest(view).getTypeSize(view.getType().getElementType());
    layout.push_back(*offset);
    layout.push_back(view.getType().getNumElements() * PowerOf2Ceil(element));
  }
  return layout;
}

void attach(const WorkspaceLayout &layout, Module &module) {
  if (layout.size() > 1)
    module.addModuleFlag(Module::Error, workspaceFlag,
                         ConstantDataArray::get(module.getContext(), layout));
}

void declareBuffers(Module &module) {
  for (Function &function : module) {
    SmallVector<AllocaInst *> buffers;
    for (Instruction &instruction : instructions(function))
      if (auto *buffer = dyn_cast<AllocaInst>(&instruction))
        buffers.push_back(buffer);
    for (AllocaInst *buffer : buffers)
      padAndDeclare(*buffer);
  }

  Function &entry = *module.getFunction(cpuEntrySymbol);
  IRBuilder<> builder(&entry.front().front());
  for (GlobalVariable &global : make_early_inc_range(module.globals())) {
    const Storage storage = global.isConstant() ? Storage::Constant : Storage::Global;
    llvm::Value *bytes =
        builder.getInt64(module.getDataLayout().getTypeAllocSize(global.getValueType()));
    declare(builder, storage, global.hasInitializer() ? &padded(global) : &global, bytes);
  }
  const auto *layout =
      mdconst::dyn_extract_or_null<ConstantDataArray>(module.getModuleFlag(workspaceFlag));
  if (!layout)
    return;
  llvm::Value *start =
      builder.CreateLoad(builder.getPtrTy(), builder.CreateGEP(builder.getPtrTy(), entry.getArg(0),
                                                               layout->getElementAsConstant(0)));
  for (unsigned i = 1; i < layout->getNumElements(); i += 2)
    declare(builder, Storage::Workspace,
            builder.CreatePtrAdd(start, layout->getElementAsConstant(i)),
            layout->getElementAsConstant(i + 1));
}

} // namespace tiletune::inline transforms_targets_cpu
