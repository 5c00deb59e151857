// Frame's arithmetic and reductions.

#include "transforms/kernels/Frame.h"

#include "llvm/ADT/DenseSet.h"

#include <numeric>

namespace tiletune::kernels {
namespace {

using Kind = fusion::Node::Kind;

/// A window of up to this many elements is unrolled, so that its edges are known when compiling.
constexpr std::int64_t maxUnrolled = 27;

} // namespace

Step Step::operator[](std::int64_t iteration) const {
  Step one = *this;
  one.first = first + iteration;
  one.count = 1;
  one.least += iteration;
  one.most += iteration;
  one.multiple = std::gcd(multiple, iteration);
  return one;
}

Frame::Frame(const Frame *parent)
    : environment(parent->environment), emit(parent->emit), parent(parent), lanes(parent->lanes),
      mask(parent->mask), active(parent->active) {}

void Frame::bind(Expr loop, const Step &step) {
  if (loop->kind == Kind::Loop)
    bindings[loop] = {step.first, 0, nullptr, step.multiple, step.least, step.most};
}

void Frame::bind(ArrayRef<Expr> loops, const Index &linear) {
  const Sizes extents = llvm::map_to_vector(loops, [](Expr loop) { return loop->extent(); });
  for (auto [loop, index] : llvm::zip_equal(loops, split(linear, extents)))
    bind(loop, index);
}

void Frame::bindLanes(Expr loop, const Step &step) {
  bind(loop, step);
  lanes = static_cast<std::int64_t>(llvm::PowerOf2Ceil(step.count));
  mask = step.count < lanes ? emit.firstLanes(step.count, lanes) : nullptr;
  if (lanes > 1) {
    bindings[loop].stride = 1;
    bindings[loop].most += step.count - 1;
  }
}

void Frame::restrictTo(Value condition) {
  if (condition && lanes > 1 && isVector(condition))
    mask = emit.both(mask, condition);
  else if (condition)
    active = emit.both(active, emit.scalarOf(condition));
}

void Frame::define(Expr node, Value value) {
  values[node] = isVector(value) && widthOf(value) == 1 ? emit.scalarOf(value) : value;
  if (node->kind == Kind::Variable)
    bindings[node] = {};
}

Value Frame::orElse(Value value, mlir::TypedAttr other) {
  value = emit.splat(value, lanes);
  for (const Value condition : {mask, active})
    if (condition)
      value = emit.select(condition, value, emit.constant(other, lanes));
  return value;
}

const Frame::Position *Frame::bindingOf(Expr loop) const {
  const auto found = bindings.find(loop);
  if (found != bindings.end())
    return &found->second;
  return parent ? parent->bindingOf(loop) : nullptr;
}

Value Frame::find(Expr node) const {
  if (const Value value = values.lookup(node))
    return value;
  const auto isBoundHere = [&](Expr loop) { return bindings.contains(loop); };
  return parent && llvm::none_of(node->free, isBoundHere) ? parent->find(node) : nullptr;
}

Value Frame::valueOf(Expr node) {
  Value value = find(node);
  if (value)
    return value;
  if (node->isAffine()) {
    const Position position = positionOf(node);
    value = position.isUniform() ? emit.valueOf(position.first) : inLanes(position, node->type);
  } else if (node->reduces()) {
    value = reduce(node);
  } else if (node->kind == Kind::Constant) {
    value = emit.constant(mlir::cast<mlir::TypedAttr>(node->attribute));
  } else if (node->kind == Kind::Scalar) {
    value = node->source;
  } else if (node->kind == Kind::Within) {
    value = test(node);
  } else {
    value = node->kind == Kind::Load ? load(node) : apply(node);
  }
  define(node, value);
  return values[node];
}

void Frame::hoist(ArrayRef<Expr> roots, ArrayRef<Expr> inner) {
  llvm::DenseSet<Expr> seen;
  const std::function<void(Expr)> visit = [&](Expr node) {
    if (!seen.insert(node).second || node->isNumber() || node->kind == Kind::Loop)
      return;
    const auto isBound = [&](Expr loop) { return bindingOf(loop) != nullptr; };
    if (!node->isAffine() && !node->dependsOnAny(inner) && llvm::all_of(node->free, isBound))
      valueOf(node);
    else
      llvm::for_each(node->operands, visit);
  };
  llvm::for_each(roots, visit);
}

Value Frame::apply(Expr node) {
  Expr first = node->operands[0];
  if (node->is("arith.select"))
    if (const std::optional<bool> known = knownTruth(valueOf(first)))
      return valueOf(node->operands[*known ? 1 : 2]);
  if (node->is("arith.index_cast") && first->isAffine())
    if (const Position position = positionOf(first); !position.isUniform())
      return inLanes(position, node->type);
  Values operands;
  for (Expr operand : node->operands)
    operands.push_back(valueOf(operand));
  return emit.compute(node->name, operands, node->type,
                      mlir::cast<mlir::DictionaryAttr>(node->attribute));
}

Value Frame::accumulate(Expr reduction, Value total) {
  Expr term = reduction->operands[0];
  const std::int64_t width = widthOf(total);
  // A sum of products rounds once in each step.
  if (reduction->name == "arith.addf" && term->is("arith.mulf") && width == lanes && !mask &&
      !active) {
    const Value left = vectorOf(term->operands[0]);
    return emit.multiplyAdd(left, vectorOf(term->operands[1]), total);
  }
  const auto neutral = mlir::cast<mlir::TypedAttr>(reduction->attribute);
  Value terms = orElse(valueOf(term), neutral);
  while (widthOf(terms) < width)
    terms = emit.slice(terms, emit.constant(neutral, widthOf(terms)), 0, 2 * widthOf(terms));
  return emit.compute(reduction->name, {total, terms});
}

Values Frame::iterate(Expr reduction, ArrayRef<Expr> loops, const Values &carried) {
  if (loops.empty() && reduction->kind == Kind::Reduce) {
    Expr term = reduction->operands[0];
    const auto spread = [&](Expr node) { return emit.splat(valueOf(node), widthOf(carried[0])); };
    if (reduction->name != "arith.addf" || !term->is("arith.mulf"))
      return {emit.compute(reduction->name, {carried[0], valueOf(term)})};
    const Value left = spread(term->operands[0]);
    return {emit.multiplyAdd(left, spread(term->operands[1]), carried[0])};
  }
  if (loops.empty()) {
    for (auto [variable, value] :
         llvm::zip_equal(ArrayRef(reduction->bound).take_back(carried.size()), carried))
      define(variable, value);
    Values next;
    for (Expr update : ArrayRef(reduction->operands).take_back(carried.size()))
      next.push_back(emit.splat(valueOf(update), widthOf(carried[0])));
    return next;
  }
  const auto iteration = [&](const Index &index, const Values &before) {
    Frame inner(this);
    inner.bind(loops.front(), index);
    return inner.iterate(reduction, loops.drop_front(), before);
  };
  if (fusion::iterationsOf(loops) > maxUnrolled)
    return emit.unrollableLoop(0, loops.front()->extent(), 1, carried, iteration);
  Values current = carried;
  for (std::int64_t i = 0; i < loops.front()->extent(); ++i)
    current = iteration(i, current);
  return current;
}

/// Runs the loops in order, in each lane by itself.
Value Frame::reduce(Expr node) {
  hoist(node->operands, node->bound);
  const bool varies = llvm::any_of(node->free, [&](Expr loop) {
    return loop->kind == Kind::Variable || !bindingOf(loop)->isUniform();
  });
  const std::int64_t width = varies ? lanes : 1;
  Values initial;
  if (node->kind == Kind::Reduce)
    initial.push_back(emit.constant(mlir::cast<mlir::TypedAttr>(node->attribute), width));
  for (Expr start : ArrayRef(node->operands).take_front(node->operands.size() / 2))
    initial.push_back(emit.splat(valueOf(start), width));
  return iterate(node, node->boundLoops(), initial)[node->number];
}

} // namespace tiletune::kernels
