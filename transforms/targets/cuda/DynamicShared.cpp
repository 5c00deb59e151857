#include "transforms/targets/cuda/DynamicShared.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tiletune::inline transforms_targets_cuda {
namespace {

constexpr unsigned sharedSpace = 3;
constexpr std::uint64_t mostStaticBytes = 49152;
/// All the banks, so that each buffer starts in the first.
constexpr std::uint64_t leastAlignment = 128;

void collectUsers(const Value &value, SmallSetVector<const Function *, 2> &functions) {
  for (const User *user : value.users()) {
    if (const auto *instruction = dyn_cast<Instruction>(user))
      functions.insert(instruction->getFunction());
    else
      collectUsers(*user, functions);
  }
}

} // namespace

std::int64_t moveToDynamicShared(Function &kernel) {
  Module &module = *kernel.getParent();
  SmallVector<std::pair<GlobalVariable *, std::uint64_t>> offsets;
  std::uint64_t bytes = 0;
  std::uint64_t declared = 0;
  Align alignment(leastAlignment);
  for (GlobalVariable &variable : module.globals()) {
    SmallSetVector<const Function *, 2> users;
    collectUsers(variable, users);
    if (variable.getAddressSpace() != sharedSpace || users.size() != 1 || users[0] != &kernel)
      continue;
    const std::uint64_t size = module.getDataLayout().getTypeAllocSize(variable.getValueType());
    alignment = std::max(alignment, variable.getAlign().valueOrOne());
    bytes = alignTo(bytes, variable.getAlign().valueOrOne());
    offsets.emplace_back(&variable, bytes);
    bytes += alignTo(size, leastAlignment);
    declared += size;
  }
  if (declared <= mostStaticBytes)
    return 0;
  Type *byte = Type::getInt8Ty(module.getContext());
  auto *memory = new GlobalVariable(
      module, ArrayType::get(byte, 0), false, GlobalValue::ExternalLinkage, nullptr,
      "tiletune_dynamic_shared", nullptr, GlobalValue::NotThreadLocal, sharedSpace);
  memory->setAlignment(alignment);
  for (auto [variable, offset] : offsets) {
    variable->replaceAllUsesWith(ConstantExpr::getGetElementPtr(
        byte, memory, ConstantInt::get(Type::getInt64Ty(module.getContext()), offset)));
    variable->eraseFromParent();
  }
  return static_cast<std::int64_t>(bytes);
}

} // namespace tiletune::inline transforms_targets_cuda
