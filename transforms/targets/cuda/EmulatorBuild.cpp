#include "transforms/targets/cuda/EmulatorBuild.h"

#include "core/HostBuild.h"
#include "transforms/targets/BfloatArithmetic.h"
#include "transforms/targets/LlvmBackend.h"
#include "transforms/targets/NarrowFloatMoves.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"

#include <numeric>

using namespace llvm;

namespace tiletune::inline transforms_targets_cuda {
namespace {

constexpr unsigned sharedSpace = 3;
/// Around each variable, so that a stray access does not land in the next one.
constexpr std::uint64_t gapBytes = 16384;
constexpr unsigned slotCount = 32;

/// Leaves loads, stores and atomics as the only accesses, as the NVPTX back end does.
void expandAccessIntrinsics(Function &function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  ScalarizeMaskedMemIntrinPass().run(function, analyses);
  const TargetTransformInfo target(function.getDataLayout());
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
    if (auto *copy = dyn_cast<MemCpyInst>(instruction))
      expandMemCpyAsLoop(copy, target);
    else if (auto *fill = dyn_cast<MemSetInst>(instruction))
      expandMemSetAsLoop(fill);
    else if (auto *move = dyn_cast<MemMoveInst>(instruction);
             !move || !expandMemMoveAsLoop(move, target))
      continue;
    instruction->eraseFromParent();
  }
}

/// The name of what the emulator has to do for `call`; empty if the host can do it.
std::string emulatedName(const CallInst &call) {
  if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return "asm " + assembly->getAsmString().trim().str();
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration())
    return "";
  const StringRef name = callee->getName();
  const bool emulated = !callee->isIntrinsic() || name.starts_with("llvm.nvvm.") ||
                        name == "llvm.trap" || isa<MemIntrinsic>(call);
  return emulated ? name.str() : "";
}

class Instrumenter {
public:
  explicit Instrumenter(Module &module)
      : module(module), layout(module.getDataLayout()), builder(module.getContext()) {}

  void run() {
    for (GlobalVariable *variable : to_vector(make_pointer_range(module.globals())))
      if (!variable->getName().starts_with("llvm."))
        isolate(*variable);
    Type *words = ArrayType::get(builder.getInt32Ty(), hostbuild::registerNames.size());
    registers = new GlobalVariable(module, words, false, GlobalValue::ExternalLinkage,
                                   Constant::getNullValue(words), hostbuild::registersSymbol);
    for (Function *function : to_vector(make_pointer_range(module)))
      if (!function->isDeclaration())
        instrument(*function);
    describe();
  }

private:
  void isolate(GlobalVariable &variable) {
    const bool shared = variable.getAddressSpace() == sharedSpace;
    const std::uint64_t bytes = layout.getTypeAllocSize(variable.getValueType());
    Constant *gap = Constant::getNullValue(ArrayType::get(builder.getInt8Ty(), gapBytes));
    Constant *contents =
        shared || !variable.hasInitializer()
            ? Constant::getNullValue(ArrayType::get(
                  builder.getInt8Ty(), bytes == 0 ? hostbuild::maxDynamicSharedBytes : bytes))
            : variable.getInitializer();
    Constant *padded = ConstantStruct::getAnon({gap, contents, gap});
    auto *storage =
        new GlobalVariable(module, padded->getType(), false, GlobalValue::InternalLinkage, padded);
    storage->setAlignment(Align(1024));
    Constant *start =
        ConstantExpr::getGetElementPtr(builder.getInt8Ty(), storage, builder.getInt64(gapBytes));
    variable.replaceAllUsesWith(
        ConstantExpr::getPointerBitCastOrAddrSpaceCast(start, variable.getType()));
    variable.eraseFromParent();
    variables.push_back(
        ConstantStruct::getAnon({start, builder.getInt64(bytes), builder.getInt64(shared)}));
  }

  void instrument(Function &function) {
    if (function.getCallingConv() == CallingConv::PTX_Kernel)
      defineThreadEntry(function);
    function.setCallingConv(CallingConv::C);
    function.setAttributes({});
    expandAccessIntrinsics(function);
    const auto original = to_vector(make_pointer_range(instructions(function)));
    for (Instruction *instruction : original) {
      builder.SetInsertPoint(instruction);
      if (auto *array = dyn_cast<AllocaInst>(instruction))
        stackBytes += sizeOf(*array) + 64;
      else if (auto *call = dyn_cast<CallInst>(instruction))
        instrumentCall(*call);
      else if (auto *load = dyn_cast<LoadInst>(instruction))
        instrumentLoad(*load);
      else if (auto *store = dyn_cast<StoreInst>(instruction))
        instrumentStore(*store);
      else if (auto *update = dyn_cast<AtomicRMWInst>(instruction))
        checkAtomic(update->getPointerOperand(), update->getType(), update->getAlign());
      else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(instruction))
        checkAtomic(swap->getPointerOperand(), swap->getNewValOperand()->getType(),
                    swap->getAlign());
    }
  }

  void defineThreadEntry(Function &kernel) {
    Function *entry = Function::Create(
        FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
        GlobalValue::ExternalLinkage, hostbuild::entryPrefix + kernel.getName(), module);
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", entry));
    SmallVector<llvm::Value *> arguments;
    for (const Argument &parameter : kernel.args())
      arguments.push_back(builder.CreateLoad(
          parameter.getType(),
          builder.CreateLoad(builder.getPtrTy(),
                             builder.CreateConstGEP1_64(builder.getPtrTy(), entry->getArg(0),
                                                        parameter.getArgNo()))));
    builder.CreateCall(&kernel, arguments);
    builder.CreateRetVoid();
  }

  std::uint64_t sizeOf(const AllocaInst &array) const {
    return array.getAllocationSize(layout).value_or(TypeSize::getFixed(gapBytes));
  }

  llvm::Value *plain(llvm::Value *pointer) {
    return builder.CreateAddrSpaceCast(pointer, builder.getPtrTy());
  }

  llvm::Value *newSite(const std::string &name) {
    sites.push_back(builder.CreateGlobalString(name));
    return builder.getInt64(sites.size() - 1);
  }

  /// One array for each type and function, at the function's start.
  llvm::Value *scratch(Type *type) {
    Function *function = builder.GetInsertBlock()->getParent();
    llvm::Value *&array = scratches[{function, type}];
    if (!array)
      array = IRBuilder<>(&function->front(), function->front().begin()).CreateAlloca(type);
    return array;
  }

  void callHook(const char *name, ArrayRef<llvm::Value *> arguments) {
    const auto types =
        map_to_vector(arguments, [](llvm::Value *value) { return value->getType(); });
    builder.CreateCall(
        module.getOrInsertFunction(name, FunctionType::get(builder.getVoidTy(), types, false)),
        arguments);
  }

  /// Checks the bounds of an access to a thread's own array. False if it is to other memory.
  bool checkLocal(llvm::Value *pointer, Type *type) {
    auto *array = dyn_cast<AllocaInst>(getUnderlyingObject(pointer, 0));
    if (array)
      callHook(hostbuild::localHook,
               {builder.CreatePtrDiff(builder.getInt8Ty(), plain(pointer), plain(array)),
                builder.getInt64(layout.getTypeStoreSize(type)), builder.getInt64(sizeOf(*array))});
    return array != nullptr;
  }

  SmallVector<llvm::Value *> describeAccess(llvm::Value *pointer, Type *type, Align alignment) {
    const std::uint64_t bytes = layout.getTypeStoreSize(type);
    granule = std::gcd(granule, std::gcd(bytes, alignment.value()));
    return {plain(pointer), builder.getInt64(bytes), builder.getInt64(alignment.value()),
            newSite("")};
  }

  void checkAtomic(llvm::Value *pointer, Type *type, Align alignment) {
    hasAtomics |= pointer->getType()->getPointerAddressSpace() != sharedSpace;
    if (!checkLocal(pointer, type))
      callHook(hostbuild::atomicHook, describeAccess(pointer, type, alignment));
  }

  void instrumentLoad(LoadInst &load) {
    llvm::Value *pointer = load.getPointerOperand();
    // The first guess of a compare-and-swap loop is a plain load, and a stale one does no harm.
    if (load.isAtomic() || any_of(pointer->users(), IsaPred<AtomicCmpXchgInst>))
      checkAtomic(pointer, load.getType(), load.getAlign());
    else if (!checkLocal(pointer, load.getType()))
      callHook(hostbuild::loadHook, describeAccess(pointer, load.getType(), load.getAlign()));
    load.dropUnknownNonDebugMetadata();
    // The hook has checked what a GPU needs, and the host must not ask for more.
    if (!load.isAtomic())
      load.setAlignment(Align(1));
  }

  void instrumentStore(StoreInst &store) {
    llvm::Value *pointer = store.getPointerOperand();
    Type *type = store.getValueOperand()->getType();
    if (store.isAtomic()) {
      checkAtomic(pointer, type, store.getAlign());
    } else if (!checkLocal(pointer, type)) {
      SmallVector<llvm::Value *> arguments = describeAccess(pointer, type, store.getAlign());
      arguments.push_back(scratch(type));
      builder.CreateStore(store.getValueOperand(), arguments.back());
      callHook(hostbuild::storeHook, arguments);
      store.eraseFromParent();
    }
  }

  llvm::Value *emulate(CallInst &call, const std::string &name) {
    StringRef special = name;
    const auto *found = special.consume_front("llvm.nvvm.read.ptx.sreg.")
                            ? std::ranges::find(hostbuild::registerNames, std::string_view(special))
                            : hostbuild::registerNames.end();
    if (found != hostbuild::registerNames.end())
      return builder.CreateLoad(
          call.getType(), builder.CreateConstGEP1_64(builder.getInt32Ty(), registers,
                                                     found - hostbuild::registerNames.begin()));
    if (special.starts_with("llvm.nvvm.cp.async.c"))
      granule = std::gcd(granule, 4);
    Type *slotsType = ArrayType::get(builder.getInt64Ty(), slotCount);
    llvm::Value *slots = scratch(slotsType);
    const auto slot = [&](unsigned i) {
      return builder.CreateConstGEP1_64(builder.getInt64Ty(), slots, i % slotCount);
    };
    for (const Use &argument : call.args()) {
      builder.CreateStore(builder.getInt64(0), slot(argument.getOperandNo()));
      builder.CreateAlignedStore(argument, slot(argument.getOperandNo()), Align(8));
    }
    callHook(hostbuild::callHook, {slots, newSite(name)});
    auto *fields = dyn_cast<StructType>(call.getType());
    if (!fields)
      return call.getType()->isVoidTy()
                 ? nullptr
                 : builder.CreateAlignedLoad(call.getType(), slot(0), Align(8));
    llvm::Value *result = PoisonValue::get(fields);
    for (unsigned i = 0; i < fields->getNumElements(); ++i)
      result = builder.CreateInsertValue(
          result, builder.CreateAlignedLoad(fields->getElementType(i), slot(i), Align(8)), i);
    return result;
  }

  void instrumentCall(CallInst &call) {
    const std::string name = emulatedName(call);
    if (name.empty()) {
      if (!isa<IntrinsicInst>(call)) {
        call.setCallingConv(CallingConv::C);
        call.setAttributes({});
      }
      return;
    }
    if (llvm::Value *result = emulate(call, name))
      call.replaceAllUsesWith(result);
    call.eraseFromParent();
  }

  Constant *tableOf(ArrayRef<Constant *> entries) {
    Constant *table = ConstantStruct::getAnon(module.getContext(), entries);
    return new GlobalVariable(module, table->getType(), true, GlobalValue::InternalLinkage, table);
  }

  void describe() {
    Constant *description =
        ConstantStruct::getAnon({tableOf(sites), builder.getInt64(sites.size()), tableOf(variables),
                                 builder.getInt64(variables.size()), builder.getInt64(granule),
                                 builder.getInt64(stackBytes), builder.getInt64(hasAtomics)});
    auto *variable = cast<GlobalVariable>(
        module.getOrInsertGlobal(hostbuild::descriptionSymbol, description->getType()));
    variable->setInitializer(description);
  }

  Module &module;
  const DataLayout &layout;
  IRBuilder<> builder;
  GlobalVariable *registers = nullptr;
  SmallVector<Constant *> sites;
  SmallVector<Constant *> variables;
  DenseMap<std::pair<Function *, Type *>, llvm::Value *> scratches;
  std::uint64_t granule = 16;
  std::uint64_t stackBytes = 0;
  bool hasAtomics = false;
};

} // namespace

Expected<std::string> buildForEmulator(const Module &device, LlvmBackend &host) {
  const std::unique_ptr<Module> module = CloneModule(device);
  Instrumenter(*module).run();
  // A GPU keeps the subnormal values of bf16, which the host's own instructions would flush.
  for_each(*module, computeBfloatsInF32);
  for_each(*module, moveNarrowFloatsAsIntegers);
  if (Error error = host.adopt(*module))
    return error;
  return host.emit(*module, /*asText=*/false);
}

} // namespace tiletune::inline transforms_targets_cuda
