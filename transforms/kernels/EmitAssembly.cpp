// Emitter's inline PTX, and the values that it takes.

#include "transforms/kernels/Emitter.h"
#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::kernels {
namespace {

const char *constraintFor(Type type) {
  if (type.isF32())
    return "f";
  if (type.isInteger(16))
    return "h";
  return type.isInteger(32) ? "r" : "l";
}

} // namespace

Values Emitter::assembly(const Twine &text, const Values &operands, ArrayRef<Type> results,
                         const Values &updates) {
  SmallVector<Type> types(results);
  llvm::append_range(types, ValueRange(updates).getTypes());
  std::string constraints;
  for (const Type type : types)
    constraints += std::string("=") + constraintFor(type) + ",";
  Values inputs;
  for (const Value operand : operands) {
    inputs.push_back(operand.getType().isIndex() ? convert(operand, builder.getI32Type())
                                                 : operand);
    constraints += std::string(constraintFor(inputs.back().getType())) + ",";
  }
  for (auto [i, update] : llvm::enumerate(updates)) {
    inputs.push_back(update);
    constraints += std::to_string(results.size() + i) + ",";
  }
  const std::size_t count = types.size();
  if (count > 1)
    types = {LLVM::LLVMStructType::getLiteral(builder.getContext(), types)};
  auto op = LLVM::InlineAsmOp::create(builder, types, inputs, text.str(), constraints + "~{memory}",
                                      /*has_side_effects=*/true, /*is_align_stack=*/false,
                                      LLVM::TailCallKind::None, nullptr, nullptr);
  if (count <= 1)
    return op->getResults();
  Values values;
  for (std::size_t i = 0; i < count; ++i)
    values.push_back(
        LLVM::ExtractValueOp::create(builder, op.getRes(), static_cast<std::int64_t>(i)));
  return values;
}

Value Emitter::inSwizzledSharedMemory(std::int64_t bytes) {
  const Value buffer = inSharedMemory({bytes}, builder.getI8Type());
  buffer.getDefiningOp<memref::AllocOp>().setAlignment(1024);
  return convert(memref::ExtractAlignedPointerAsIndexOp::create(builder, buffer),
                 builder.getI32Type());
}

Value Emitter::tensorMap(Value buffer, std::int64_t offsetBytes, ArrayRef<std::int64_t> sizes,
                         ArrayRef<std::int64_t> strides, ArrayRef<std::int64_t> box,
                         std::int64_t swizzleBytes) {
  OpBuilder &plain = builder;
  return plain
      .create(builder.getLoc(), builder.getStringAttr(tensorMapOpName), buffer,
              LLVM::LLVMPointerType::get(builder.getContext()),
              {{"offset", builder.getI64IntegerAttr(offsetBytes)},
               {"sizes", builder.getDenseI64ArrayAttr(sizes)},
               {"strides", builder.getDenseI64ArrayAttr(strides)},
               {"box", builder.getDenseI64ArrayAttr(box)},
               {"swizzle", builder.getI64IntegerAttr(swizzleBytes)}})
      ->getResult(0);
}

Value Emitter::vectorOf(const Values &scalars) {
  return vector::FromElementsOp::create(
             builder, VectorType::get(std::ssize(scalars), scalars.front().getType()), scalars)
      .getResult();
}

Values Emitter::scalarsOf(Value vector) {
  Values scalars;
  for (std::int64_t lane = 0; lane < widthOf(vector); ++lane)
    scalars.push_back(builder.createOrFold<vector::ExtractOp>(vector, lane));
  return scalars;
}

Values Emitter::wordsOf(Value vector) {
  const std::int64_t count = widthOf(vector) * bytesOf(getElementTypeOrSelf(vector)) / 4;
  return scalarsOf(builder.createOrFold<vector::BitCastOp>(
      VectorType::get(count, builder.getI32Type()), vector));
}

} // namespace tiletune::kernels
