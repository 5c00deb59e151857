// Emitter's instructions for whole warps.

#include "transforms/kernels/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::kernels {

/// A shuffle moves 32 bits, so a shorter vector is repeated to fill them.
Value Emitter::exchange(Value vector, std::int64_t distance) {
  const Type element = getElementTypeOrSelf(vector);
  const std::int64_t width = widthOf(vector);
  while (widthOf(vector) * bytesOf(element) < 4)
    vector = slice(vector, vector, 0, 2 * widthOf(vector));
  const auto wordsType =
      VectorType::get(widthOf(vector) * bytesOf(element) / 4, builder.getI32Type());
  const Value words = vector::BitCastOp::create(builder, wordsType, vector);
  Values received;
  for (std::int64_t i = 0; i < wordsType.getNumElements(); ++i)
    received.push_back(gpu::ShuffleOp::create(builder, vector::ExtractOp::create(builder, words, i),
                                              distance, warpSize, gpu::ShuffleMode::XOR)
                           .getShuffleResult());
  const Value whole = vector::BitCastOp::create(
      builder, vector.getType(), vector::FromElementsOp::create(builder, wordsType, received));
  return slice(whole, whole, 0, width);
}

Values Emitter::loadMatrices(Value buffer, const Point &row, bool transposed) {
  const Value matrices =
      nvgpu::LdMatrixOp::create(builder, VectorType::get({4, 2}, getElementTypeOrSelf(buffer)),
                                buffer, emitAll(row), transposed, 4);
  Values pairs;
  for (std::int64_t i = 0; i < 4; ++i)
    pairs.push_back(vector::ExtractOp::create(builder, matrices, i));
  return pairs;
}

Values Emitter::multiplyMatrices(const Values &a, const Values &b, const Values &accumulators) {
  const bool half = getElementTypeOrSelf(a.front()).isF16();
  const auto registersOf = [&](Values pairs) {
    for (Value &pair : pairs)
      if (!half)
        pair = LLVM::BitcastOp::create(builder, builder.getI32Type(), pair);
    return pairs;
  };
  Values before;
  for (std::int64_t i = 0; i < 4; ++i)
    before.push_back(vector::ExtractOp::create(builder, accumulators[i / 2], i % 2));
  const NVVM::MMATypes input = half ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
  const Values left = registersOf(a);
  const Value after = NVVM::MmaOp::create(
      builder,
      LLVM::LLVMStructType::getLiteral(builder.getContext(),
                                       SmallVector<Type>(4, builder.getF32Type())),
      left, registersOf(b), before, Sizes{16, 8, 16}, std::nullopt, std::nullopt,
      std::array{input, input}, std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  Values pairs;
  for (std::int64_t i = 0; i < 4; i += 2) {
    const Values pair = {LLVM::ExtractValueOp::create(builder, after, i),
                         LLVM::ExtractValueOp::create(builder, after, i + 1)};
    pairs.push_back(vector::FromElementsOp::create(builder, accumulators[0].getType(), pair));
  }
  return pairs;
}

} // namespace tiletune::kernels
