#include "transforms/kernels/Contraction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace tiletune::kernels {
namespace {

/// Each of these conversions keeps zero, which is what fills ragged tiles.
std::optional<Contraction::Factor> matchFactor(Block &body, Value scalar) {
  Value source = scalar;
  while (isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp,
                         arith::TruncIOp, arith::SIToFPOp, arith::UIToFPOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(source);
  if (!argument || argument.getOwner() != &body || argument == body.getArguments().back())
    return std::nullopt;
  return Contraction::Factor{argument.getArgNumber(), scalar};
}

bool matchBody(Block &body, Contraction &contraction) {
  Operation *add = resultOf(body).getDefiningOp();
  const Value sum = body.getArguments().back();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(add) ||
      !llvm::is_contained(add->getOperands(), sum))
    return false;
  Operation *multiply = add->getOperand(add->getOperand(0) == sum ? 1 : 0).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(multiply))
    return false;
  const auto left = matchFactor(body, multiply->getOperand(0));
  const auto right = matchFactor(body, multiply->getOperand(1));
  if (!left || !right)
    return false;
  contraction.left = left->input < right->input ? *left : *right;
  contraction.right = left->input < right->input ? *right : *left;
  return true;
}

bool follows(const Access &access, unsigned loop) {
  if (access.fused)
    return llvm::any_of(access.coordinates,
                        [&](const Linear &coordinate) { return coordinate.factors[loop] != 0; });
  return access.stride(loop) != 0 || llvm::any_of(access.bounds, [&](const Bound &bound) {
           return bound.position.factors[loop] != 0;
         });
}

void groupLoops(Contraction &contraction) {
  Computation &computation = contraction.computation;
  for (unsigned loop = 0; loop < computation.rank(); ++loop) {
    const bool left = follows(contraction.accessOf(contraction.left), loop);
    const bool right = follows(contraction.accessOf(contraction.right), loop);
    LoopGroup &parallel = left ? contraction.m : contraction.n;
    LoopGroup &kept = left == right ? contraction.batch : parallel;
    (computation.reduces[loop] ? contraction.k : kept).loops.push_back(loop);
  }
  // Vectors run along n, so that is the side on which the output is contiguous.
  if (!contraction.n.loops.empty() && !contraction.m.loops.empty() &&
      computation.output.stride(contraction.m.loops.back()) == 1) {
    std::swap(contraction.left, contraction.right);
    std::swap(contraction.m, contraction.n);
  }
  while (contraction.n.loops.size() > 1) {
    contraction.batch.loops.push_back(contraction.n.loops.front());
    contraction.n.loops.erase(contraction.n.loops.begin());
  }
  for (LoopGroup *group : {&contraction.batch, &contraction.m, &contraction.n, &contraction.k}) {
    if (group->loops.empty())
      group->loops.push_back(computation.addLoop(1, group == &contraction.k));
    for (const unsigned loop : group->loops)
      group->extents.push_back(computation.extents[loop]);
  }
}

} // namespace

Point LoopGroup::at(Point point, const Index &linear) const {
  for (auto [loop, index] : llvm::zip_equal(loops, split(linear, extents)))
    point[loop] = index;
  return point;
}

LoopGroup LoopGroup::withoutLast() const {
  LoopGroup outer = *this;
  outer.loops.pop_back();
  outer.extents.pop_back();
  return outer;
}

llvm::Expected<Contraction> Contraction::create(Computation computation) {
  Contraction contraction{std::move(computation)};
  Block *body = contraction.computation.body;
  if (!body || !llvm::is_contained(contraction.computation.reduces, true) ||
      !matchBody(*body, contraction) ||
      !isa<MemRefType>(contraction.accessOf(contraction.left).source.getType()) ||
      !isa<MemRefType>(contraction.accessOf(contraction.right).source.getType()))
    return refuse("it must sum the products of two inputs, which it may convert first");
  contraction.computation.simplify();
  groupLoops(contraction);
  return contraction;
}

} // namespace tiletune::kernels
