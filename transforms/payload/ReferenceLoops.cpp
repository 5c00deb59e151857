#include "transforms/payload/ReferenceLoops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

/// A few rows at a time reuse each row of the other operand while it is in the cache.
constexpr std::int64_t rowsPerChunk = 4;

/// Gives `op` a copy of an input that it reads many times, laid out with `inner` last.
void makeContiguous(IRRewriter &rewriter, linalg::GenericOp op, OpOperand &input, unsigned inner) {
  const AffineMap map = op.getMatchingIndexingMap(&input);
  const std::optional<unsigned> position = map.getResultPosition(rewriter.getAffineDimExpr(inner));
  auto type = dyn_cast<MemRefType>(input.get().getType());
  if (!type || !position || *position + 1 == map.getNumResults() ||
      map.getNumResults() >= map.getNumDims())
    return;
  auto order = llvm::to_vector(llvm::seq<std::int64_t>(type.getRank()));
  std::rotate(order.begin() + *position, order.begin() + *position + 1, order.end());
  rewriter.setInsertionPoint(op);
  const mlir::Value copy = memref::AllocOp::create(
      rewriter, op.getLoc(),
      MemRefType::get(applyPermutation(type.getShape(), order), type.getElementType()));
  linalg::TransposeOp::create(rewriter, op.getLoc(), input.get(), copy, order);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps[input.getOperandNumber()] = AffineMap::get(
      map.getNumDims(), 0, applyPermutation(map.getResults(), order), rewriter.getContext());
  op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  input.set(copy);
}

void speedUp(IRRewriter &rewriter, linalg::GenericOp op) {
  const SmallVector<std::int64_t> extents = op.getStaticLoopRanges();
  SmallVector<unsigned> order; // The output's dimensions that are worth a loop, at first.
  for (const AffineExpr result : op.getMatchingIndexingMap(op.getDpsInitOperand(0)).getResults())
    if (const unsigned loop = cast<AffineDimExpr>(result).getPosition(); extents[loop] > 1)
      order.push_back(loop);
  if (order.size() < 2)
    return;
  const unsigned inner = order.pop_back_val();
  const unsigned rows = order.pop_back_val();
  for (OpOperand *input : op.getDpsInputOperands())
    makeContiguous(rewriter, op, *input, inner);
  SmallVector<OpFoldResult> sizes(order.size(), rewriter.getIndexAttr(1));
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    if (loop != inner && loop != rows && !llvm::is_contained(order, loop))
      order.push_back(loop);
  sizes.resize(order.size(), rewriter.getIndexAttr(0));
  order.append({rows, inner});
  sizes.push_back(rewriter.getIndexAttr(rowsPerChunk));
  if (failed(linalg::interchangeGenericOp(rewriter, op, order)))
    return;
  scf::SCFTilingOptions options;
  options.setTileSizes(sizes).setLoopType(scf::SCFTilingOptions::LoopType::ForallOp);
  rewriter.setInsertionPoint(op);
  if (succeeded(scf::tileUsingSCF(rewriter, cast<TilingInterface>(op.getOperation()), options)))
    rewriter.eraseOp(op);
}

/// Whether each result element belongs to exactly one point of the parallel loops.
bool isPlainReduction(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || op.hasDynamicShape() || !op.hasPureBufferSemantics() ||
      op.getNumDpsInits() != 1 || !isa<func::FuncOp>(op->getParentOp()))
    return false;
  const AffineMap map = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  return map.isProjectedPermutation() && map.getNumResults() == parallel.size() &&
         llvm::all_of(parallel, [&](unsigned loop) { return map.isFunctionOfDim(loop); }) &&
         !llvm::is_contained(op.getDpsInputs(), op.getDpsInits()[0]) &&
         llvm::all_of(op.getBlock()->getOperations(),
                      [](Operation &inner) { return isMemoryEffectFree(&inner); });
}

} // namespace

void speedUpReductions(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  SmallVector<linalg::LinalgOp> reductions;
  module.walk([&](linalg::LinalgOp op) {
    if (isPlainReduction(op))
      reductions.push_back(op);
  });
  for (linalg::LinalgOp op : reductions) {
    rewriter.setInsertionPoint(op);
    auto generic = dyn_cast<linalg::GenericOp>(op.getOperation());
    generic = generic ? generic : linalg::generalizeNamedOp(rewriter, op).value_or(nullptr);
    if (generic)
      speedUp(rewriter, generic);
  }
}

} // namespace tiletune::inline transforms_payload
