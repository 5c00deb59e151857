// The indices of Expression.h. Their ranges let most divisions and comparisons fold.

#include "transforms/fusion/Expression.h"

#include "llvm/ADT/MapVector.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;

namespace tiletune::fusion {
namespace {

using Kind = Node::Kind;

std::int64_t magnitudeOf(Expr index) { return std::max(-index->least, index->most); }

} // namespace

SmallVector<Term> termsOf(Expr index) {
  if (index->kind != Kind::Sum)
    return {{index, 1}};
  SmallVector<Term> terms;
  for (auto [operand, factor] : llvm::zip_equal(index->operands, index->factors))
    terms.push_back({operand, factor});
  return terms;
}

std::optional<std::int64_t> strideOf(Expr index, Expr loop) {
  std::int64_t stride = 0;
  for (const Term &term : termsOf(index)) {
    if (term.index == loop)
      stride = term.factor;
    else if (term.index->dependsOn(loop))
      return std::nullopt;
  }
  return stride;
}

bool isLinear(Expr index) {
  return llvm::all_of(termsOf(index),
                      [](const Term &term) { return term.index->kind == Kind::Loop; });
}

Expr Graph::loop(std::int64_t extent) {
  return extent == 1 ? number(0) : makeFree(Kind::Loop, types.getIndexType(), extent);
}

Expr Graph::sum(ArrayRef<Term> terms, std::int64_t constant) {
  llvm::MapVector<Expr, std::int64_t> factors;
  for (const auto &[index, factor] : terms) {
    constant += factor * constantOf(index);
    for (const Term &inner : termsOf(index))
      factors[inner.index] += factor * inner.factor;
  }
  SmallVector<Term> kept;
  for (const auto &[index, factor] : factors)
    if (factor != 0)
      kept.push_back({index, factor});
  // A quotient and its remainder add up to the dividend, as after a reshape of a dense buffer.
  for (Term &rest : kept) {
    if (rest.index->kind != Kind::Remainder)
      continue;
    Expr whole = quotient(rest.index->operands[0], rest.index->number);
    const std::int64_t factor = rest.factor * rest.index->number;
    if (factors.lookup(whole) != factor)
      continue;
    rest.index = rest.index->operands[0];
    kept.push_back({whole, -factor});
    return sum(kept, constant);
  }
  if (kept.size() == 1 && kept[0].factor == 1 && constant == 0)
    return kept[0].index;
  llvm::sort(kept, [](const Term &a, const Term &b) { return a.index->id < b.index->id; });
  Node node{.type = types.getIndexType(), .number = constant, .least = constant, .most = constant};
  for (const auto &[index, factor] : kept) {
    node.operands.push_back(index);
    node.factors.push_back(factor);
    node.least += factor * (factor > 0 ? index->least : index->most);
    node.most += factor * (factor > 0 ? index->most : index->least);
  }
  return intern(std::move(node));
}

std::pair<Expr, Expr> Graph::divide(Expr index, std::int64_t divisor) {
  const auto separate = [&](Expr whole, std::int64_t by) {
    SmallVector<Term> multiples;
    SmallVector<Term> others;
    for (const auto &[term, factor] : termsOf(whole))
      factor % by == 0 ? multiples.push_back({term, factor / by})
                       : others.push_back({term, factor});
    Expr rest = sum(others, constantOf(whole));
    const std::int64_t carry = llvm::divideFloorSigned(rest->least, by);
    return std::pair(sum(multiples, carry), sum({{rest}}, -carry * by));
  };
  const auto [outer, rest] = separate(index, divisor);
  if (rest->most < divisor)
    return {outer, rest};
  // The terms below a common factor do not reach the quotient.
  for (const Term &term : termsOf(rest)) {
    const std::int64_t common = std::gcd(term.factor, divisor);
    const auto [high, low] = separate(rest, common);
    if (common == 1 || low->most >= common)
      continue;
    const auto [highQuotient, highRemainder] = divide(high, divisor / common);
    return {sum({{outer}, {highQuotient}}), sum({{highRemainder, common}, {low}})};
  }
  Expr whole = rest->kind == Kind::Quotient ? quotient(rest->operands[0], rest->number * divisor)
                                            : intern({.kind = Kind::Quotient,
                                                      .type = rest->type,
                                                      .operands = {rest},
                                                      .number = divisor,
                                                      .most = rest->most / divisor});
  return {sum({{outer}, {whole}}), intern({.kind = Kind::Remainder,
                                           .type = rest->type,
                                           .operands = {rest},
                                           .number = divisor,
                                           .most = divisor - 1})};
}

Expr Graph::linearize(ArrayRef<Expr> indices, ArrayRef<std::int64_t> shape) {
  SmallVector<Term> terms;
  std::int64_t stride = 1;
  for (auto [index, size] : llvm::reverse(llvm::zip_equal(indices, shape))) {
    terms.push_back({index, stride});
    stride *= size;
  }
  return sum(terms);
}

Exprs Graph::delinearize(Expr index, ArrayRef<std::int64_t> shape) {
  Exprs indices(shape.size(), number(0));
  const std::size_t first =
      llvm::find_if(shape, [](std::int64_t size) { return size > 1; }) - shape.begin();
  for (std::size_t i = shape.size(); i-- > first;)
    std::tie(index, indices[i]) = i == first ? std::pair(index, index) : divide(index, shape[i]);
  return indices;
}

Expr Graph::clamp(Expr index, std::int64_t size) {
  if (size == 1)
    return number(0);
  if (index->isAffine() && index->least >= 0 && index->most < size)
    return index;
  return intern({.kind = Kind::Clamp,
                 .type = index->type,
                 .operands = {index},
                 .number = size,
                 .most = size - 1});
}

Expr Graph::within(Expr index, std::int64_t size) {
  if (size <= 0 || index->most < 0 || index->least >= size)
    return truth(false);
  if (index->least >= 0 && index->most < size)
    return truth(true);
  return intern(
      {.kind = Kind::Within, .type = types.getI1Type(), .operands = {index}, .number = size});
}

/// The index that an integer is equal to; null if it is not affine.
Expr Graph::affineOf(Expr integer) {
  if (!integer->type.isIntOrIndex() ||
      (!integer->isAffine() && !integer->type.isInteger(32) && !integer->type.isInteger(64)))
    return nullptr;
  if (integer->kind == Kind::Constant) {
    const APInt value = cast<IntegerAttr>(integer->attribute).getValue();
    return value.isSignedIntN(31) ? number(value.getSExtValue()) : nullptr;
  }
  Expr index = integer->is("arith.index_cast") ? integer->operands[0] : integer;
  return index->isAffine() && (index == integer || llvm::isInt<31>(magnitudeOf(index))) ? index
                                                                                        : nullptr;
}

namespace {

Expr foldComparison(Graph &graph, arith::CmpIPredicate how, Expr a, Expr b) {
  using enum arith::CmpIPredicate;
  if (how == ne || (how >= ult && (a->least < 0 || b->least < 0)))
    return nullptr;
  const std::int64_t sign = llvm::is_contained({slt, sle, ult, ule}, how) ? -1 : 1;
  Expr difference =
      graph.sum({{a, sign}, {b, -sign}}, llvm::is_contained({slt, sgt, ult, ugt}, how) ? -1 : 0);
  return graph.within(difference, how == eq ? 1 : difference->most + 1);
}

} // namespace

/// Front ends compute subscripts and masks in integers. Returns null if nothing folds.
Expr Graph::foldIndices(StringRef op, Type type, ArrayRef<Expr> operands,
                        DictionaryAttr attributes) {
  if (operands.empty() || operands.size() > 2 || !op.consume_front("arith."))
    return nullptr;
  Expr a = affineOf(operands.front());
  Expr b = affineOf(operands.back());
  if (!a || !b || !llvm::isInt<31>(magnitudeOf(a)) || !llvm::isInt<31>(magnitudeOf(b)))
    return nullptr;
  if (op == "cmpi")
    return foldComparison(
        *this, cast<arith::CmpIPredicateAttr>(attributes.get("predicate")).getValue(), a, b);
  const bool divides = b->isNumber() && b->number > 0 && a->least >= 0;
  Expr index = nullptr;
  if (op == "addi" || op == "subi")
    index = sum({{a}, {b, op == "addi" ? 1 : -1}});
  else if (op == "muli" && (a->isNumber() || b->isNumber()))
    index = a->isNumber() ? sum({{b, a->number}}) : sum({{a, b->number}});
  else if (divides && llvm::is_contained({"divsi", "divui", "floordivsi"}, op))
    index = quotient(a, b->number);
  else if (divides && (op == "remsi" || op == "remui"))
    index = remainder(a, b->number);
  else if (llvm::is_contained({"index_cast", "extsi", "trunci"}, op) && a != operands[0])
    index = a;
  if (!index || !llvm::isInt<31>(magnitudeOf(index)))
    return nullptr;
  return type.isIndex() ? index : apply("arith.index_cast", type, index);
}

} // namespace tiletune::fusion
