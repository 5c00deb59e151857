#include "transforms/lowering/CallingConvention.h"

#include "transforms/lowering/Bufferize.h"
#include "transforms/payload/Payload.h"
#include "transforms/support/PassRunner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_lowering {
namespace {

mlir::Value appendArgument(func::FuncOp function, Type type) {
  (void)function.insertArgument(function.getNumArguments(), type, nullptr, function.getLoc());
  return function.getArguments().back();
}

mlir::Value withoutCasts(mlir::Value value) {
  while (auto cast = value.getDefiningOp<memref::CastOp>())
    value = cast.getSource();
  return value;
}

/// Makes each result arrive in its operand, without a copy where that is possible.
void returnThroughOperands(func::FuncOp function, const Payload &payload) {
  Operation *terminator = function.front().getTerminator();
  OpBuilder builder(terminator);
  const Location location = terminator->getLoc();
  // A result that reads an argument is saved before a tied result's copy can overwrite it.
  SmallVector<std::pair<mlir::Value, mlir::Value>> tiedCopies;
  for (auto [i, index] : llvm::enumerate(payload.resultOperands)) {
    const mlir::Value value = withoutCasts(terminator->getOperand(i));
    const Operand &operand = payload.signature.operands[index];
    const mlir::Value destination =
        operand.kind == Operand::Kind::Result
            ? appendArgument(function, MemRefType::get(operand.shape, getElementTypeOrSelf(value)))
            : function.getArgument(index);
    // A memref is tied to an argument only if it is that argument.
    if (value == destination || operand.view)
      continue;
    auto alloc = value.getDefiningOp<memref::AllocOp>();
    if (!isa<MemRefType>(value.getType())) {
      memref::StoreOp::create(builder, location, value, destination);
    } else if (alloc && alloc.getType() == destination.getType() && destination.use_empty() &&
               !llvm::is_contained(llvm::make_first_range(tiedCopies), value)) {
      alloc.replaceAllUsesWith(destination);
      alloc.erase();
    } else if (operand.kind == Operand::Kind::Result) {
      memref::CopyOp::create(builder, location, value, destination);
    } else {
      tiedCopies.emplace_back(value, destination);
    }
  }
  for (auto [value, destination] : tiedCopies)
    memref::CopyOp::create(builder, location, value, destination);
  terminator->setOperands({});
  function.setType(builder.getFunctionType(function.getArgumentTypes(), {}));
  function.removeResAttrsAttr();
}

/// Moves the function's own allocations into a workspace argument, so that malloc is never timed.
std::int64_t addWorkspace(func::FuncOp function) {
  SmallVector<std::pair<memref::AllocOp, std::int64_t>> slots;
  std::int64_t bytes = 0;
  for (memref::AllocOp alloc : function.getOps<memref::AllocOp>()) {
    const MemRefType type = alloc.getType();
    if (!type.hasStaticShape() || !type.getLayout().isIdentity() || type.getMemorySpace() ||
        !type.getElementType().isIntOrIndexOrFloat())
      continue;
    // In the gap, an access past the end of one buffer can be told from one to the next.
    bytes += slots.empty() ? 0 : 4 * bufferAlignment;
    slots.emplace_back(alloc, bytes);
    const std::uint64_t element = DataLayout::closest(alloc).getTypeSize(type.getElementType());
    bytes += static_cast<std::int64_t>(
        llvm::alignTo(type.getNumElements() * llvm::PowerOf2Ceil(element), bufferAlignment));
  }
  OpBuilder builder(function);
  const mlir::Value workspace =
      appendArgument(function, MemRefType::get({bytes}, builder.getI8Type()));
  for (auto [alloc, offset] : slots) {
    builder.setInsertionPoint(alloc);
    const mlir::Value shift = arith::ConstantIndexOp::create(builder, alloc.getLoc(), offset);
    alloc.replaceAllUsesWith(
        memref::ViewOp::create(builder, alloc.getLoc(), alloc.getType(), workspace, shift, {})
            .getResult());
    alloc.erase();
  }
  return bytes;
}

/// A strided memref.copy would become a call into MLIR's runtime library.
void expandCopies(ModuleOp module) {
  module.walk([](memref::CopyOp copy) {
    OpBuilder builder(copy);
    linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(), copy.getTarget());
    copy.erase();
  });
}

void declareAlignments(ModuleOp module, func::FuncOp function) {
  Builder builder(function);
  for (const BlockArgument argument : function.getArguments()) {
    NamedAttrList attributes;
    if (isa<MemRefType>(argument.getType())) {
      attributes.set("llvm.align", builder.getI64IntegerAttr(bufferAlignment));
      attributes.set("llvm.noalias", builder.getUnitAttr());
    }
    function.setArgAttrs(argument.getArgNumber(), attributes.getAttrs());
  }
  module.walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::AllocaOp, memref::GlobalOp>(op) && !op->getAttr("alignment"))
      op->setAttr("alignment", builder.getI64IntegerAttr(bufferAlignment));
  });
}

} // namespace

LogicalResult adoptCallingConvention(Payload &payload, PassRunner &passRunner,
                                     function_ref<void(func::FuncOp)> prepareEntry,
                                     std::int64_t &workspaceBytes) {
  ModuleOp module = *payload.module;
  if (!llvm::hasSingleElement(module.getOps<func::FuncOp>()) &&
      failed(passRunner.run(module, "inline")))
    return failure();
  func::FuncOp entry = payload.entry();
  const auto arguments = llvm::count_if(payload.signature.operands, [](const Operand &operand) {
    return operand.kind != Operand::Kind::Result;
  });
  if (!entry || !entry.getBody().hasOneBlock() ||
      std::cmp_not_equal(entry.getNumArguments(), arguments) ||
      entry.getNumResults() != payload.resultOperands.size())
    return emitError(module.getLoc())
           << "the schedule must leave @" << payload.entryName
           << " a func.func of one block with its arguments and results; tiletune lowers it";
  if (failed(specializeArguments(entry, payload.signature.operands)) ||
      failed(bufferize(module, passRunner)))
    return failure();
  entry = payload.entry();
  returnThroughOperands(entry, payload);
  prepareEntry(entry);
  workspaceBytes = addWorkspace(entry);
  expandCopies(module);
  declareAlignments(module, entry);
  entry->removeAttr("llvm.emit_c_interface");
  entry.setName(kernelName);
  return success();
}

} // namespace tiletune::inline transforms_lowering
