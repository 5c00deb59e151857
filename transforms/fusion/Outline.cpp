#include "transforms/fusion/Outline.h"

#include "transforms/fusion/Cost.h"
#include "transforms/fusion/Fuse.h"
#include "transforms/fusion/OpenSizes.h"
#include "transforms/fusion/Rules.h"

#include "llvm/Support/FormatVariadic.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

/// MLIR's tiling takes the wrong slice for a loop whose index is divided or runs backwards.
bool canTile(linalg::LinalgOp op, unsigned loop) {
  const auto isIrregular = [&](AffineExpr part) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(part);
    if (!binary || !part.isFunctionOfDim(loop) || part.getKind() == AffineExprKind::Add)
      return WalkResult::advance();
    auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    return part.getKind() == AffineExprKind::Mul && factor && factor.getValue() > 0
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return llvm::all_of(op.getIndexingMapsArray(), [&](AffineMap map) {
    return llvm::none_of(map.getResults(), [&](AffineExpr index) {
      return index.walk(isIrregular).wasInterrupted();
    });
  });
}

LoopNest describeNest(linalg::LinalgOp op, func::FuncOp entry) {
  LoopNest nest{op->getName().stripDialect().str()};
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges()))
    nest.extents.push_back(canTile(op, loop) ? std::max<std::int64_t>(0, extent) : 1);
  for (const utils::IteratorType iterator : op.getIteratorTypesArray())
    nest.reduces.push_back(iterator == utils::IteratorType::reduction);
  const ArrayRef<AffineExpr> indices = op.getIndexingMapsArray().front().getResults();
  if (auto last = indices.empty() ? nullptr : dyn_cast<AffineDimExpr>(indices.back()))
    nest.innermost = static_cast<int>(last.getPosition());
  nest.isTopLevel = op->getParentOp() == entry;
  return nest;
}

void describeFactors(Expr left, Expr right, FusionGroup &group) {
  group.elementBits = static_cast<int>(
      std::max(left->type.getIntOrFloatBitWidth(), right->type.getIntOrFloatBitWidth()));
  group.hasHalfFactors = left->type == right->type && (left->type.isF16() || left->type.isBF16());
}

/// Only 16-bit operands may be contiguous across k.
bool suitsWgmma(const ContractionForm &form) {
  const Product product = withByteFactors(form.product);
  const Type type = product.left->type;
  const unsigned bits = type.getIntOrFloatBitWidth();
  const auto suits = [&](Expr factor, Expr side) {
    return suitsTma(factor, form.k.back(), side) ||
           (bits == 16 && suitsTma(factor, side, form.k.back()));
  };
  const bool isKnown = isa<FloatType>(type) ? bits <= 16 && product.sum->type.isF32()
                                            : bits == 8 && product.sum->type.isInteger(32);
  return isKnown && product.right->type == type && suits(product.left, form.m.back()) &&
         suits(product.right, form.n.back());
}

void describeRows(const RowsForm &form, FusionGroup &group) {
  std::int64_t length = iterationsOf(form.columns);
  for (const RowsForm::Pass &pass : form.passes)
    length = std::max(length, iterationsOf(pass.loops));
  group.sizes = {iterationsOf(form.rows), length};
  group.reduces = !form.passes.empty();
  group.acrossRows = form.acrossRows;
  group.canSplit = form.passes.size() == 1 && form.columns.empty() && length >= 256;
  if (!group.reduces)
    group.description = llvm::formatv("map of {0} elements", iterationsOf(form.kernel.loops));
  else if (form.passes.size() == 1 && form.columns.empty())
    group.description = llvm::formatv("reduction of {0} x {1}", group.sizes[0], length);
  else
    group.description = llvm::formatv("row-wise chain on {0} x {1}", group.sizes[0], length);
}

void describeKernel(const FusedKernel &kernel, FusionGroup &group) {
  const Assessment assessment = assess(kernel);
  group.rule = assessment.rule;
  group.cost = std::isinf(assessment.cost) ? 0x1p24 : assessment.cost;
  const std::vector<std::int64_t> &sizes = group.sizes;
  if (const std::optional<AttentionForm> form = matchAttention(kernel)) {
    group.sizes = {iterationsOf(form->batch), form->query->extent(), form->key->extent(),
                   std::max(form->depth->extent(), form->feature->extent())};
    describeFactors(form->scores.left, form->scores.right, group);
    group.suitsWgmma = form->suitsWgmma();
    group.description = llvm::formatv("attention of {0} x {1} queries on {2} keys of size {3}",
                                      sizes[0], sizes[1], sizes[2], sizes[3]);
  } else if (const std::optional<ContractionForm> product = matchContraction(kernel)) {
    group.sizes = {iterationsOf(product->batch), iterationsOf(product->m), iterationsOf(product->n),
                   iterationsOf(product->k)};
    group.suitsWgmma = suitsWgmma(*product);
    const Product factors = group.suitsWgmma ? withByteFactors(product->product) : product->product;
    describeFactors(factors.left, factors.right, group);
    group.isContiguousInK = llvm::any_of(nodesOf(product->product.right), [&](Expr node) {
      return isTransposed(node, product->n.back(), product->k.back());
    });
    group.hasConstantRight = readsOnlyConstants(product->product.right);
    group.description = llvm::formatv("contraction of {0}{1} x {3} by {3} x {2}",
                                      sizes[0] > 1 ? std::to_string(sizes[0]) + " x " : "",
                                      sizes[1], sizes[2], sizes[3]);
  } else {
    describeRows(formRows(kernel), group);
  }
}

FusionGroup describeGroup(func::FuncOp function) {
  FusionGroup group{function.getName().str()};
  const auto results = llvm::to_vector(function.front().getTerminator()->getOperands());
  if (const auto kernel = importKernel(results, [](mlir::Value) { return false; }))
    describeKernel(*kernel, group);
  function->getParentOp()->walk(
      [&](func::CallOp call) { group.count += call.getCallee() == group.name ? 1 : 0; });
  OwningOpRef<func::FuncOp> copy = function.clone();
  copy->setName("group");
  copy->setPublic();
  llvm::raw_string_ostream stream(group.text);
  copy->print(stream, OpPrintingFlags().useLocalScope());
  return group;
}

} // namespace

void specializeForFusion(Payload &payload) {
  // A strided argument is received as a flat buffer, which happens only once, after the schedule.
  if (llvm::none_of(payload.signature.operands,
                    [](const Operand &operand) { return operand.view; }))
    (void)specializeArguments(payload.entry(), payload.signature.operands);
}

std::optional<PayloadOutline>
outlinePayload(Payload &payload, const std::vector<ArgumentSpec> &specs, PassRunner &passRunner) {
  PayloadOutline outline{payload.entryName};
  if (failed(passRunner.run(*payload.module, "inline")))
    return std::nullopt;
  std::vector<ArgumentSpec> guesses = nameOpenSizes(payload.entry(), outline);
  guesses.resize(std::max(guesses.size(), specs.size()));
  for (auto [guess, spec] : llvm::zip(guesses, specs)) {
    if (spec.shape || spec.low)
      guess = spec;
    guess.isConstant = spec.isConstant;
  }
  if (failed(deriveSignature(payload, guesses, passRunner)))
    return std::nullopt;
  specializeForFusion(payload);
  const auto functions = fuse(*payload.module, /*sharesFunctions=*/outline.names.empty());
  if (failed(functions))
    return std::nullopt;
  for (Operation *function : functions.value_or(SmallVector<Operation *>()))
    outline.groups.push_back(describeGroup(cast<func::FuncOp>(function)));
  payload.entry().walk(
      [&](linalg::LinalgOp op) { outline.nests.push_back(describeNest(op, payload.entry())); });
  return outline;
}

} // namespace tiletune::fusion
