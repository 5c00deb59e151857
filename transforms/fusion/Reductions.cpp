#include "transforms/fusion/Reductions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;

namespace tiletune::fusion {
namespace {

/// Null unless `op` is associative and commutative.
TypedAttr neutralOf(Builder &types, StringRef op, Type type) {
  if (!op.consume_front("arith."))
    return nullptr;
  if (isa<FloatType>(type)) {
    const llvm::StringMap<double> neutrals = {
        {"addf", 0},      {"mulf", 1},     {"maximumf", -INFINITY}, {"minimumf", INFINITY},
        {"maxnumf", NAN}, {"minnumf", NAN}};
    return neutrals.contains(op) ? types.getFloatAttr(type, neutrals.lookup(op)) : TypedAttr();
  }
  const unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  const llvm::StringMap<APInt> neutrals = {{"addi", APInt::getZero(bits)},
                                           {"ori", APInt::getZero(bits)},
                                           {"xori", APInt::getZero(bits)},
                                           {"maxui", APInt::getZero(bits)},
                                           {"muli", APInt(bits, 1)},
                                           {"andi", APInt::getAllOnes(bits)},
                                           {"minui", APInt::getAllOnes(bits)},
                                           {"maxsi", APInt::getSignedMinValue(bits)},
                                           {"minsi", APInt::getSignedMaxValue(bits)}};
  return neutrals.contains(op) ? types.getIntegerAttr(type, neutrals.lookup(op)) : TypedAttr();
}

Expr reduceBy(Graph &graph, StringRef op, ArrayRef<Expr> loops, Expr term) {
  return graph.reduce(op, neutralOf(graph.types, op, term->type), loops, term);
}

/// What `variable` is combined with in each iteration; null if it is updated in another way.
Expr termOf(Graph &graph, const Accumulation &accumulation, std::size_t variable) {
  Expr next = accumulation.next[variable];
  if (next->kind != Node::Kind::Apply || !neutralOf(graph.types, next->name, next->type) ||
      !llvm::is_contained(next->operands, accumulation.variables[variable]))
    return nullptr;
  Expr term = next->operands[next->operands[0] == accumulation.variables[variable] ? 1 : 0];
  return term->dependsOnAny(accumulation.variables) ? nullptr : term;
}

/// Takes ordinary constant factors and divisors out of `factor`, and into `scale`.
Expr withoutScale(Expr factor, double &scale) {
  const bool divides = factor->is("arith.divf");
  for (const int i : {1, 0}) {
    if (!factor->is("arith.mulf") && (!divides || i == 0))
      break;
    const double constant = floatOf(factor->operands[i]).value_or(0);
    if (std::abs(constant) > 0x1p-16 && std::abs(constant) < 0x1p16) {
      scale = divides ? scale / constant : scale * constant;
      return withoutScale(factor->operands[1 - i], scale);
    }
  }
  return factor;
}

/// A sum of a half type is kept in f32, as frameworks do. A sum of products is scaled once, so that
/// its factors can be multiplied as they lie in memory.
Expr importSum(Graph &graph, ArrayRef<Expr> loops, Expr initial, Expr term) {
  const Type narrow = term->type;
  const Type type = narrow.isF64() ? narrow : graph.types.getF32Type();
  double scale = 1;
  if (term->is("arith.mulf") && term->operands[0] != term->operands[1]) {
    Exprs factors;
    for (Expr factor : term->operands)
      factors.push_back(withoutScale(graph.convert(factor, type), scale));
    term = graph.apply("arith.mulf", type, factors);
  }
  Expr total = reduceBy(graph, "arith.addf", loops, graph.convert(term, type));
  if (scale != 1)
    total = graph.apply("arith.mulf", type,
                        {total, graph.constant(graph.types.getFloatAttr(type, scale))});
  if (floatOf(initial) != 0)
    total = graph.apply("arith.addf", type, {graph.convert(initial, type), total});
  return graph.convert(total, narrow);
}

DictionaryAttr predicate(Graph &graph, arith::CmpFPredicate how) {
  return graph.types.getDictionaryAttr(graph.types.getNamedAttr(
      "predicate", arith::CmpFPredicateAttr::get(graph.types.getContext(), how)));
}

DictionaryAttr predicate(Graph &graph, arith::CmpIPredicate how) {
  return graph.types.getDictionaryAttr(graph.types.getNamedAttr(
      "predicate", arith::CmpIPredicateAttr::get(graph.types.getContext(), how)));
}

bool isStrictTestFor(Graph &graph, Expr test, StringRef extremum) {
  const llvm::StringMap<DictionaryAttr> tests = {
      {"arith.maximumf", predicate(graph, arith::CmpFPredicate::OGT)},
      {"arith.minimumf", predicate(graph, arith::CmpFPredicate::OLT)},
      {"arith.maxsi", predicate(graph, arith::CmpIPredicate::sgt)},
      {"arith.minsi", predicate(graph, arith::CmpIPredicate::slt)}};
  return (test->is("arith.cmpf") || test->is("arith.cmpi")) && tests.contains(extremum) &&
         test->attribute == tests.lookup(extremum);
}

/// An argmax or argmin that keeps the position of each new extremum. That is the first position of
/// the extremum among the elements before the first NaN. Null for any other update.
Expr importPosition(Graph &graph, const Accumulation &accumulation, std::size_t variable) {
  Expr next = accumulation.next[variable];
  Expr loop = accumulation.loops[0];
  const std::size_t other = 1 - variable;
  if (accumulation.variables.size() != 2 || accumulation.loops.size() != 1 ||
      !llvm::isInt<31>(loop->extent()) || !next->is("arith.select") ||
      next->operands[2] != accumulation.variables[variable] ||
      !next->operands[1]->is("arith.index_cast") || next->operands[1]->operands[0] != loop)
    return nullptr;
  Expr test = next->operands[0];
  Expr term = termOf(graph, accumulation, other);
  const StringRef extremum = term ? accumulation.next[other]->name.getValue() : "";
  if (!isStrictTestFor(graph, test, extremum) ||
      test->operands != Exprs{term, accumulation.variables[other]})
    return nullptr;

  const Type i32 = graph.types.getI32Type();
  Expr position = graph.apply("arith.index_cast", i32, loop);
  const auto firstWhere = [&](Expr condition) {
    Expr end = graph.constant(graph.types.getIntegerAttr(i32, loop->extent()));
    return reduceBy(graph, "arith.minsi", loop, graph.select(condition, position, end));
  };
  const auto compare = [&](auto how, Expr a, Expr b) {
    return graph.apply(isa<FloatType>(a->type) ? "arith.cmpf" : "arith.cmpi", test->type, {a, b},
                       predicate(graph, how));
  };
  const bool isFloat = isa<FloatType>(term->type);
  if (isFloat) {
    Expr firstNan = firstWhere(compare(arith::CmpFPredicate::UNO, term, term));
    term = graph.select(compare(arith::CmpIPredicate::slt, position, firstNan), term,
                        graph.constant(neutralOf(graph.types, extremum, term->type)));
  }
  Expr best = reduceBy(graph, extremum, loop, term);
  Expr found = firstWhere(isFloat ? compare(arith::CmpFPredicate::OEQ, term, best)
                                  : compare(arith::CmpIPredicate::eq, term, best));
  found = graph.apply("arith.index_cast", graph.types.getIndexType(), found);
  return graph.select(graph.rebuild(test, {best, accumulation.initial[other]}, {}),
                      graph.apply("arith.index_cast", next->type, found),
                      accumulation.initial[variable]);
}

} // namespace

Expr importAccumulation(Graph &graph, const Accumulation &accumulation, unsigned result) {
  Expr initial = accumulation.initial[result];
  if (Expr term = termOf(graph, accumulation, result)) {
    const StringRef combiner = accumulation.next[result]->name;
    if (combiner == "arith.addf")
      return importSum(graph, accumulation.loops, initial, term);
    Expr total = reduceBy(graph, combiner, accumulation.loops, term);
    return initial == graph.constant(cast<TypedAttr>(total->attribute))
               ? total
               : graph.apply(combiner, total->type, {initial, total});
  }
  if (Expr position = importPosition(graph, accumulation, result))
    return position;
  Exprs bound = accumulation.loops;
  llvm::append_range(bound, accumulation.variables);
  Exprs operands = accumulation.initial;
  llvm::append_range(operands, accumulation.next);
  return graph.fold(bound, operands, result);
}

} // namespace tiletune::fusion
