#include "transforms/kernels/gpu/Wgmma.h"

#include "llvm/Support/FormatVariadic.h"

namespace tiletune::kernels {
namespace {

/// As in "{$0, $1}".
std::string operandList(std::size_t first, std::size_t count) {
  std::string text;
  for (std::size_t i = first; i < first + count; ++i)
    text += (i == first ? "{$" : ", $") + std::to_string(i);
  return text + "}";
}

Values emitProduct(Emitter &emit, const WgmmaInstruction &instruction, const Values &accumulators,
                   bool adds, Values operands, bool isLeftTransposed,
                   const MatrixDescriptor &right) {
  const std::size_t count = accumulators.size();
  const bool isLeftShared = operands.size() == 1;
  const std::string left =
      isLeftShared ? "$" + std::to_string(count) : operandList(count, operands.size());
  std::string text =
      llvm::formatv("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3} {4}, {5}, ${6}, {7}",
                    2 * count, instruction.depth, instruction.sums, instruction.factors,
                    operandList(0, count), left, count + operands.size(), adds ? 1 : 0);
  if (instruction.takesScales)
    text += ", 1, 1";
  if (instruction.transposes && isLeftShared)
    text += isLeftTransposed ? ", 1" : ", 0";
  if (instruction.transposes)
    text += right.isTransposed ? ", 1" : ", 0";
  operands.push_back(right.bits);
  if (adds)
    return emit.assembly(text + ";", operands, {}, accumulators);
  return emit.assembly(text + ";", operands, SmallVector<Type>(count, accumulators[0].getType()));
}

} // namespace

const WgmmaInstruction *WgmmaInstruction::find(Type factor, Type accumulator) {
  static constexpr WgmmaInstruction f16{"f16", "f32", 16, true, true, false};
  static constexpr WgmmaInstruction bf16{"bf16", "f32", 16, true, true, false};
  static constexpr WgmmaInstruction tf32{"tf32", "f32", 8, true, false, false};
  static constexpr WgmmaInstruction e4m3{"e4m3", "f32", 32, true, false, true};
  static constexpr WgmmaInstruction e5m2{"e5m2", "f32", 32, true, false, true};
  static constexpr WgmmaInstruction s8{"s8", "s32", 32, false, false, false};
  if (!accumulator.isF32())
    return factor.isInteger(8) && accumulator.isInteger(32) ? &s8 : nullptr;
  for (const auto &[matches, instruction] : {std::pair(factor.isF16(), &f16),
                                             {factor.isBF16(), &bf16},
                                             {factor.isF32(), &tf32},
                                             {mlir::isa<mlir::Float8E4M3FNType>(factor), &e4m3},
                                             {mlir::isa<mlir::Float8E5M2Type>(factor), &e5m2}})
    if (matches)
      return instruction;
  return nullptr;
}

Values WgmmaInstruction::start(Emitter &emit, const Values &accumulators, bool adds,
                               const MatrixDescriptor &left, const MatrixDescriptor &right) const {
  return emitProduct(emit, *this, accumulators, adds, {left.bits}, left.isTransposed, right);
}

Values WgmmaInstruction::start(Emitter &emit, const Values &accumulators, ArrayRef<Value> left,
                               const MatrixDescriptor &right) const {
  return emitProduct(emit, *this, accumulators, true, Values(left), false, right);
}

void fenceProducts(Emitter &emit) { emit.assembly("wgmma.fence.sync.aligned;"); }

void commitProducts(Emitter &emit) { emit.assembly("wgmma.commit_group.sync.aligned;"); }

Values waitForProducts(Emitter &emit, std::int64_t groupsLeft, const Values &accumulators) {
  return emit.assembly("wgmma.wait_group.sync.aligned " + llvm::Twine(groupsLeft) + ";", {}, {},
                       accumulators);
}

Values pin(Emitter &emit, const Values &values) { return emit.assembly("", {}, {}, values); }

SmallVector<WarpProduct::Place> placesOfPairs(const Index &member, std::int64_t columns) {
  const Index row = (member / warpSize * 16) + (member % warpSize / 4);
  const Index column = member % 4 * 2;
  SmallVector<WarpProduct::Place> places;
  for (std::int64_t i = 0; i < columns / 4; ++i)
    places.push_back({row + (i % 2 * 8), column + (i / 2 * 8), 2, i % 2});
  return places;
}

Values pairsOf(Emitter &emit, ArrayRef<Value> accumulators) {
  Values pairs;
  for (std::size_t i = 0; i < accumulators.size(); i += 2)
    pairs.push_back(emit.vectorOf({accumulators[i], accumulators[i + 1]}));
  return pairs;
}

} // namespace tiletune::kernels
