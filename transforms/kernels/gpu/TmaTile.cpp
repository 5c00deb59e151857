#include "transforms/kernels/gpu/TmaTile.h"

#include "mlir/IR/TypeUtilities.h"

#include <numeric>

namespace tiletune::kernels {
namespace {

constexpr std::int64_t pieceBytes = 16;
constexpr std::int64_t widestSpan = 128;

} // namespace

void TmaMatrices::addStep(std::int64_t stride, std::int64_t most) {
  if (most == 0)
    return;
  matrixStride = std::gcd(matrixStride, stride);
  lastStart = stride < 0 || lastStart < 0 ? -1 : lastStart + (stride * most);
}

std::int64_t TmaMatrices::elementBytes() const {
  return bytesOf(mlir::getElementTypeOrSelf(buffer));
}

bool TmaMatrices::suitsTma() const {
  const auto isAligned = [&](std::int64_t elements) {
    return elements >= 0 && elements * elementBytes() % pieceBytes == 0;
  };
  // Coordinates are signed 32-bit numbers, and need room for a tile that overhangs.
  const std::int64_t most =
      std::max({length, rows, lastStart / std::max<std::int64_t>(matrixStride, 1)});
  return elementBytes() > 0 && isAligned(offset) &&
         (rows == 1 || (rowStride > 0 && isAligned(rowStride))) && isAligned(matrixStride) &&
         lastStart >= 0 && most < std::int64_t{1} << 30;
}

TmaTile::TmaTile(Emitter &emit, const TmaMatrices &matrices, std::int64_t rows, std::int64_t length,
                 std::int64_t sharers)
    : emit(emit), matrices(matrices), rows(rows), length(length), sharers(sharers),
      span(std::min(widestSpan, length * matrices.elementBytes())) {
  const std::int64_t size = matrices.elementBytes();
  // The driver wants a stride even for a dimension that has one index.
  const std::int64_t rowBytes =
      matrices.rows > 1 ? matrices.rowStride * size : roundUp(matrices.length * size, pieceBytes);
  const bool hasSeveral = matrices.matrixStride > 0;
  map = emit.tensorMap(
      matrices.buffer, matrices.offset * size,
      {matrices.length, matrices.rows,
       hasSeveral ? (matrices.lastStart / matrices.matrixStride) + 1 : 1},
      {rowBytes, hasSeveral ? matrices.matrixStride * size : rowBytes * matrices.rows},
      {span / size, rows / sharers, 1}, span);
}

Values TmaTile::coordinates(const Corner &corner, std::int64_t panel) const {
  return {map, emit.valueOf(corner.column + (panel * span / matrices.elementBytes())),
          emit.valueOf(corner.row),
          emit.valueOf(matrices.matrixStride > 0 ? corner.start / matrices.matrixStride : 0)};
}

void TmaTile::prefetchMap() const { emit.assembly("prefetch.tensormap [$0];", {map}); }

void TmaTile::load(const Index &tile, const Index &mbarrier, const Corner &corner,
                   const Index &rank) const {
  const Index firstRow = sharers > 1 ? rank * (rows / sharers) : 0;
  for (std::int64_t panel = 0; panel < bytes() / (rows * span); ++panel) {
    Values operands = coordinates({corner.start, corner.row + firstRow, corner.column}, panel);
    operands.append(
        {emit.valueOf(tile + ((firstRow + (panel * rows)) * span)), emit.valueOf(mbarrier)});
    if (sharers > 1)
      operands.push_back(emit.integer(emit.types().getI16Type(), (1 << sharers) - 1));
    emit.assembly(
        llvm::Twine("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes") +
            (sharers > 1 ? ".multicast::cluster" : "") + " [$4], [$0, {$1, $2, $3}], [$5]" +
            (sharers > 1 ? ", $6;" : ";"),
        operands);
  }
}

void TmaTile::store(const Index &tile, const Corner &corner) const {
  for (std::int64_t panel = 0; panel < bytes() / (rows * span); ++panel) {
    Values operands = coordinates(corner, panel);
    operands.push_back(emit.valueOf(tile + (panel * rows * span)));
    emit.assembly("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [$0, {$1, $2, $3}], [$4];",
                  operands);
  }
}

/// Its fields are the address, the distance between panels, that between groups of eight rows, and
/// the swizzle. In a cluster the address holds its block's rank above bit 18, which is left out.
MatrixDescriptor TmaTile::descriptor(const Index &tile, const Index &index, std::int64_t depth,
                                     bool isAlongK) const {
  const std::int64_t size = matrices.elementBytes();
  const std::int64_t panelBytes = rows * span;
  const Index start = tile + (index * (isAlongK ? span : panelBytes * size / span));
  const std::int64_t step =
      isAlongK ? (depth * size / span * panelBytes) + (depth * size % span) : depth * span;
  const std::int64_t leading = isAlongK ? 0 : panelBytes / pieceBytes;
  const std::uint64_t swizzle = 8 - llvm::Log2_64(span);
  const Type word = emit.types().getI32Type();
  const Type wide = emit.types().getI64Type();
  Value low = emit.convert(emit.valueOf(start), word);
  low = emit.compute("arith.shrui", {low, emit.integer(word, 4)});
  low = emit.compute("arith.andi", {low, emit.integer(word, 0x3fff)});
  low =
      emit.compute("arith.addi", {low, emit.integer(word, (step / pieceBytes) + (leading << 16))});
  const auto high = static_cast<std::int64_t>((swizzle << 62U) | (8 * span / pieceBytes << 32U));
  return {emit.compute("arith.ori",
                       {emit.compute("arith.extui", {low}, wide), emit.integer(wide, high)}),
          !isAlongK};
}

Index TmaTile::offsetOf(const Index &row, const Index &column) const {
  const Index byte = column * matrices.elementBytes();
  return (row * span) +
         emit.indexOf(
             emit.compute("arith.xori", {emit.valueOf(byte), emit.valueOf(row % 8 * pieceBytes)}));
}

TmaMatrices matricesOf(const Computation &computation, const Access &access, unsigned inner,
                       unsigned outer) {
  TmaMatrices matrices{access.source, access.offset.constant, computation.extents[inner],
                       computation.extents[outer], access.stride(outer)};
  for (unsigned loop = 0; loop < computation.rank(); ++loop)
    if (loop != inner && loop != outer)
      matrices.addStep(access.stride(loop), computation.extents[loop] - 1);
  return matrices;
}

TmaTile::Corner cornerOf(const Access &access, Point point, unsigned inner, unsigned outer) {
  const Index row = std::exchange(point[outer], 0);
  const Index column = std::exchange(point[inner], 0);
  return {access.offset.at(point) - access.offset.constant, row, column};
}

} // namespace tiletune::kernels
