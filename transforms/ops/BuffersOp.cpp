#include "transforms/ops/BuffersOp.h"

#include "transforms/support/FlatLayout.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include "BuffersDialect.cpp.inc"
#define GET_OP_CLASSES
#include "BuffersOp.cpp.inc"

using namespace mlir;

namespace tiletune::ops {
namespace {

struct Bufferization
    : bufferization::DstBufferizableOpInterfaceExternalModel<Bufferization, BuffersOp> {
  static LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                                 const bufferization::BufferizationOptions &options,
                                 bufferization::BufferizationState &state) {
    SmallVector<Value> flat;
    SmallVector<Value> outputs;
    SmallVector<std::pair<Value, Value>> copiesBack;
    for (OpOperand &tensor : op->getOpOperands()) {
      const Value given =
          bufferization::getBuffer(rewriter, tensor.get(), options, state).value_or(nullptr);
      if (!given)
        return failure();
      Value dense = given;
      auto type = cast<MemRefType>(given.getType());
      if (!type.getLayout().isIdentity() || type.getMemorySpace()) {
        dense = memref::AllocOp::create(rewriter, op->getLoc(),
                                        MemRefType::get(type.getShape(), type.getElementType()));
        memref::CopyOp::create(rewriter, op->getLoc(), given, dense);
      }
      flat.push_back(flatten(rewriter, dense));
      if (!cast<BuffersOp>(op).isDpsInit(&tensor))
        continue;
      outputs.push_back(given);
      if (dense != given)
        copiesBack.emplace_back(dense, given);
    }
    rewriter.inlineBlockBefore(cast<BuffersOp>(op).getBody(), op, flat);
    for (auto [dense, given] : copiesBack)
      memref::CopyOp::create(rewriter, op->getLoc(), dense, given);
    bufferization::replaceOpWithBufferizedValues(rewriter, op, outputs);
    return success();
  }
};

} // namespace

void TiletuneDialect::initialize() {
  addOperations<BuffersOp, TensorMapOp>();
  BuffersOp::attachInterface<Bufferization>(*getContext());
}

LogicalResult BuffersOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(), llvm::map_range(getOperandTypes(), flatTypeOf)))
    return emitOpError("needs a flat memref in its region for each operand");
  return success();
}

MemRefType flatTypeOf(Type shaped) {
  return MemRefType::get({flatLayoutOf(shaped).value_or(FlatLayout()).size},
                         cast<ShapedType>(shaped).getElementType());
}

/// A collapse_shape would be folded back into each access, with divisions.
Value flatten(OpBuilder &builder, Value buffer) {
  const MemRefType type = flatTypeOf(buffer.getType());
  return memref::ReinterpretCastOp::create(builder, buffer.getLoc(), type, buffer, 0,
                                           type.getShape(), ArrayRef<std::int64_t>{1});
}

} // namespace tiletune::ops
