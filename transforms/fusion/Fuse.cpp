#include "transforms/fusion/Fuse.h"

#include "transforms/fusion/Importer.h"
#include "transforms/fusion/Partition.h"
#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/OperationSupport.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

func::FuncOp makeFunction(const Group &group, ArrayRef<Operation *> ops, ValueRange arguments) {
  OpBuilder builder(group.results[0].getContext());
  const Location location = group.results[0].getLoc();
  auto function = func::FuncOp::create(
      location, "group",
      builder.getFunctionType(arguments.getTypes(), ValueRange(group.results).getTypes()));
  function.setPrivate();
  function->setAttr(groupAttribute, builder.getStringAttr(nameOf(group.assessment.rule)));
  builder.setInsertionPointToStart(function.addEntryBlock());
  for (auto [i, argument] : llvm::enumerate(arguments))
    if (isConstantArgument(argument))
      function.setArgAttr(i, constantAttribute, builder.getUnitAttr());
  IRMapping copies;
  copies.map(arguments, function.getArguments());
  for (Operation *op : ops) {
    Operation *copy = builder.clone(*op, copies);
    // Another result of the op may be stored by another group.
    for (auto [argument, parameter] : llvm::zip_equal(arguments, function.getArguments()))
      if (argument.getDefiningOp() == op)
        copies.map(argument, parameter);
    copy->setDiscardableAttrs(builder.getDictionaryAttr({}));
  }
  func::ReturnOp::create(builder, location, llvm::map_to_vector(group.results, [&](Value result) {
                           return copies.lookup(result);
                         }));
  return function;
}

bool haveEqualBodies(func::FuncOp a, func::FuncOp b) {
  return a.getFunctionType() == b.getFunctionType() && a.getAllArgAttrs() == b.getAllArgAttrs() &&
         OperationEquivalence::isRegionEquivalentTo(&a.getBody(), &b.getBody(),
                                                    OperationEquivalence::IgnoreLocations);
}

Value lastResultOf(const Group &group) {
  return *std::ranges::max_element(group.results, [](Value a, Value b) {
    return a.getDefiningOp()->isBeforeInBlock(b.getDefiningOp());
  });
}

/// Puts ops after those whose results they use, and keeps the order of all that touch memory.
void restoreOrder(Block &body) {
  SetVector<Operation *> ordered;
  const std::function<void(Operation *)> visit = [&](Operation *op) {
    if (ordered.contains(op))
      return;
    op->walk([&](Operation *inner) {
      for (const Value operand : inner->getOperands())
        if (Operation *source = operand.getDefiningOp(); source && source->getBlock() == &body)
          visit(source);
    });
    ordered.insert(op);
  };
  for (Operation &op : body)
    visit(&op);
  for (Operation *op : ordered)
    op->moveBefore(&body, body.end());
}

void outlineGroups(func::FuncOp parent, bool sharesFunctions, SmallVector<Operation *> &functions) {
  Block &body = parent.front();
  std::vector<Group> groups = formGroups(body);
  llvm::sort(groups, [](const Group &a, const Group &b) {
    const auto first = cast<OpResult>(lastResultOf(a));
    const auto second = cast<OpResult>(lastResultOf(b));
    return first.getOwner() == second.getOwner()
               ? first.getResultNumber() < second.getResultNumber()
               : first.getOwner()->isBeforeInBlock(second.getOwner());
  });
  SmallVector<Operation *> fused;
  llvm::copy_if(llvm::make_pointer_range(body), std::back_inserter(fused), isFusible);
  SmallVector<func::CallOp> calls;
  SymbolTable symbols(parent->getParentOp());
  for (const Group &group : groups) {
    const auto [ops, arguments] = membersOf(group);
    func::FuncOp function = makeFunction(group, ops, arguments);
    const auto *equal = llvm::find_if(functions, [&](Operation *other) {
      return sharesFunctions && haveEqualBodies(function, cast<func::FuncOp>(other));
    });
    if (equal == functions.end()) {
      function.setName("group" + std::to_string(functions.size()));
      symbols.insert(function, parent->getIterator());
      functions.push_back(function);
    } else {
      function.erase();
      function = cast<func::FuncOp>(*equal);
    }
    OpBuilder builder(lastResultOf(group).getDefiningOp());
    calls.push_back(func::CallOp::create(builder, function.getLoc(), function, arguments));
  }
  for (auto [group, call] : llvm::zip_equal(groups, calls))
    for (auto [result, computed] : llvm::zip_equal(group.results, call.getResults()))
      result.replaceAllUsesWith(computed);
  for (Operation *op : llvm::reverse(fused))
    if (op->use_empty())
      op->erase();
  restoreOrder(body);
}

} // namespace

bool isEmbedded(Value tensor) {
  if (Operation *op = tensor.getDefiningOp())
    return op->hasTrait<OpTrait::ConstantLike>() ||
           (isTrivial(op) && llvm::any_of(op->getOperands(), [](Value operand) {
              return isa<TensorType>(operand.getType()) && isEmbedded(operand);
            }));
  auto argument = cast<BlockArgument>(tensor);
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  const auto passesConstant = [&](func::CallOp call) {
    return call.getCallee() == function.getName() && !function->isAncestor(call) &&
                   isEmbedded(call.getOperand(argument.getArgNumber()))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return function && function->getParentOp() &&
         function->getParentOp()->walk(passesConstant).wasInterrupted();
}

bool isConstantArgument(Value tensor) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  auto function = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return function && function.getArgAttr(argument.getArgNumber(), constantAttribute);
}

FailureOr<SmallVector<Operation *>> fuse(ModuleOp module, bool sharesFunctions) {
  if (failed(normalize(module)))
    return failure();
  SmallVector<Operation *> functions;
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (function.getBody().hasOneBlock())
      outlineGroups(function, sharesFunctions, functions);
  return functions;
}

} // namespace tiletune::fusion
