// The nodes of Expression.h, apart from indices.

#include "transforms/fusion/Expression.h"

#include "llvm/ADT/DenseSet.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

using Kind = Node::Kind;

void sortById(Exprs &nodes) {
  llvm::sort(nodes, [](Expr a, Expr b) { return a->id < b->id; });
}

} // namespace

void Node::Profile(llvm::FoldingSetNodeID &profile) const {
  profile.AddInteger(static_cast<int>(kind));
  profile.AddInteger(number);
  profile.AddInteger(operands.size());
  for (const void *pointer :
       {type.getAsOpaquePointer(), attribute.getAsOpaquePointer(), name.getAsOpaquePointer(),
        static_cast<const void *>(source.getImpl())})
    profile.AddPointer(pointer);
  for (Expr node : llvm::concat<const Expr>(operands, bound))
    profile.AddPointer(node);
  for (const std::int64_t factor : factors)
    profile.AddInteger(factor);
}

std::optional<double> floatOf(Expr constant) {
  auto value =
      constant->kind == Kind::Constant ? dyn_cast<FloatAttr>(constant->attribute) : nullptr;
  return value ? std::optional(value.getValueAsDouble()) : std::nullopt;
}

std::optional<bool> truthOf(Expr constant) {
  if (constant->kind != Kind::Constant || !constant->type.isInteger(1))
    return std::nullopt;
  return cast<IntegerAttr>(constant->attribute).getValue().getBoolValue();
}

std::int64_t iterationsOf(ArrayRef<Expr> loops) {
  std::int64_t product = 1;
  for (Expr loop : loops)
    product *= loop->extent();
  return product;
}

Exprs nodesOf(ArrayRef<Expr> roots) {
  llvm::DenseSet<Expr> seen;
  Exprs all;
  for (Exprs pending(roots); !pending.empty();) {
    Expr node = pending.pop_back_val();
    if (!seen.insert(node).second)
      continue;
    all.push_back(node);
    llvm::append_range(pending, node->operands);
  }
  sortById(all);
  return all;
}

Expr Graph::intern(Node node) {
  llvm::FoldingSetNodeID profile;
  node.Profile(profile);
  void *place = nullptr;
  if (Expr known = unique.FindNodeOrInsertPos(profile, place))
    return known;
  node.id = nodes.size();
  for (Expr operand : node.operands)
    for (Expr free : operand->free)
      if (!llvm::is_contained(node.bound, free) && !node.dependsOn(free))
        node.free.push_back(free);
  sortById(node.free);
  unique.InsertNode(&nodes.emplace_back(std::move(node)), place);
  return &nodes.back();
}

Expr Graph::makeFree(Kind kind, Type type, std::int64_t extent) {
  Node &node = nodes.emplace_back();
  node.kind = kind;
  node.type = type;
  node.id = nodes.size() - 1;
  node.free = {&node};
  node.most = extent - 1;
  return &node;
}

Expr Graph::variable(Type type) { return makeFree(Kind::Variable, type, 1); }

Expr Graph::constant(TypedAttr value) {
  if (value.getType().isIndex() && cast<IntegerAttr>(value).getValue().isSignedIntN(41))
    return number(cast<IntegerAttr>(value).getInt());
  return intern({.kind = Kind::Constant, .type = value.getType(), .attribute = value});
}

Expr Graph::scalar(Value value) {
  return intern({.kind = Kind::Scalar, .type = value.getType(), .source = value});
}

Expr Graph::load(Value source, Expr offset, Expr guard) {
  const Type type = getElementTypeOrSelf(source);
  if (truthOf(guard) == false)
    return zero(type);
  return intern({.kind = Kind::Load, .type = type, .operands = {offset, guard}, .source = source});
}

Expr Graph::convert(Expr value, Type type) {
  if (value->type == type)
    return value;
  if (value->type.getIntOrFloatBitWidth() == type.getIntOrFloatBitWidth())
    value = convert(value, types.getF32Type());
  const bool widens = value->type.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth();
  return apply(widens ? "arith.extf" : "arith.truncf", type, value);
}

namespace {

Expr foldConversion(Graph &graph, Type type, Expr operand) {
  if (const std::optional<double> value = floatOf(operand))
    return graph.constant(graph.types.getFloatAttr(type, *value));
  return operand->is("arith.extf") && operand->operands[0]->type == type ? operand->operands[0]
                                                                         : nullptr;
}

bool isNeutralInMaximum(StringRef op, Expr operand) {
  return (op == "arith.maximumf" && floatOf(operand) == -INFINITY) ||
         (op == "arith.maxnumf" && std::isnan(floatOf(operand).value_or(0)));
}

} // namespace

/// Returns null if nothing folds.
Expr Graph::foldLogic(StringRef op, Type type, ArrayRef<Expr> operands) {
  if (op == "arith.select" && (truthOf(operands[0]) || operands[1] == operands[2]))
    return operands[truthOf(operands[0]) == true ? 1 : 2];
  if (op == "arith.extf" || op == "arith.truncf")
    return foldConversion(*this, type, operands[0]);
  for (std::size_t i = 0; operands.size() == 2 && i < 2; ++i) {
    const std::optional<bool> known = truthOf(operands[i]);
    Expr other = operands[1 - i];
    if ((op == "arith.andi" || op == "arith.ori") && (known || other == operands[i]))
      return known == (op == "arith.andi") ? other : operands[i];
    if (op == "arith.xori" && known && truthOf(other))
      return truth(known != truthOf(other));
    if (isNeutralInMaximum(op, operands[i]))
      return other;
  }
  return nullptr;
}

Expr Graph::apply(StringRef op, Type type, ArrayRef<Expr> operands, DictionaryAttr attributes) {
  attributes = attributes ? attributes : types.getDictionaryAttr({});
  // A conversion with a rounding mode of its own is left as it is.
  if (Expr folded = attributes.empty() ? foldLogic(op, type, operands) : nullptr)
    return folded;
  if (Expr folded = foldIndices(op, type, operands, attributes))
    return folded;
  return intern({.kind = Kind::Apply,
                 .type = type,
                 .operands = Exprs(operands),
                 .attribute = attributes,
                 .name = types.getStringAttr(op)});
}

Expr Graph::reduce(StringRef combiner, TypedAttr neutral, ArrayRef<Expr> loops, Expr term) {
  if (loops.empty())
    return term;
  return intern({.kind = Kind::Reduce,
                 .type = term->type,
                 .operands = {term},
                 .attribute = neutral,
                 .name = types.getStringAttr(combiner),
                 .bound = Exprs(loops)});
}

Expr Graph::fold(ArrayRef<Expr> bound, ArrayRef<Expr> operands, std::int64_t position) {
  return intern({.kind = Kind::Fold,
                 .type = operands[position]->type,
                 .operands = Exprs(operands),
                 .number = position,
                 .bound = Exprs(bound)});
}

Expr Graph::rebuild(Expr node, ArrayRef<Expr> operands, ArrayRef<Expr> bound) {
  if (operands == ArrayRef(node->operands) && bound == ArrayRef(node->bound))
    return node;
  switch (node->kind) {
  case Kind::Sum: {
    SmallVector<Term> terms;
    for (auto [index, factor] : llvm::zip_equal(operands, node->factors))
      terms.push_back({index, factor});
    return sum(terms, node->number);
  }
  case Kind::Quotient:
    return quotient(operands[0], node->number);
  case Kind::Remainder:
    return remainder(operands[0], node->number);
  case Kind::Clamp:
    return clamp(operands[0], node->number);
  case Kind::Within:
    return within(operands[0], node->number);
  case Kind::Load:
    return load(node->source, operands[0], operands[1]);
  case Kind::Apply:
    return apply(node->name, node->type, operands, cast<DictionaryAttr>(node->attribute));
  case Kind::Reduce:
    return reduce(node->name, cast<TypedAttr>(node->attribute), bound, operands[0]);
  default:
    return fold(bound, operands, node->number);
  }
}

void Substitution::replaceLoop(Expr loop, Expr index, ArrayRef<Expr> loops) {
  replace(loop, index);
  newLoops[loop] = Exprs(loops);
}

Exprs Substitution::loopsFor(ArrayRef<Expr> loops) const {
  Exprs result;
  for (Expr loop : loops) {
    const auto found = newLoops.find(loop);
    llvm::append_range(result, found == newLoops.end() ? Exprs{loop} : found->second);
  }
  llvm::erase_if(result, [](Expr loop) { return loop->isNumber(); });
  return result;
}

Expr Substitution::operator()(Expr node) {
  if (Expr known = done.lookup(node))
    return known;
  Exprs operands;
  for (Expr operand : node->operands)
    operands.push_back((*this)(operand));
  if (node->kind == Kind::Load && node->dependsOn(guard.first))
    operands[1] = graph.both(guard.second, operands[1]);
  Expr result = graph.rebuild(node, operands, loopsFor(node->bound));
  done[node] = result;
  return result;
}

} // namespace tiletune::fusion
