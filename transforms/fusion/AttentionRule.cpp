#include "transforms/fusion/Rules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

namespace tiletune::fusion {
namespace {

using Kind = Node::Kind;

/// The accumulators of a query have to fit in registers.
constexpr std::int64_t maxHeadSize = 256;

Expr withoutConversions(Expr value) {
  while (value->is("arith.extf") || value->is("arith.truncf"))
    value = value->operands[0];
  return value;
}

Exprs reductionsIn(ArrayRef<Expr> roots) {
  Exprs nodes = nodesOf(roots);
  llvm::erase_if(nodes, [](Expr node) { return !node->reduces(); });
  return nodes;
}

/// Each pass of a softmax has computed the scores in loops of its own. Gives all the same ones.
bool shareLoops(FusedKernel &kernel) {
  const Exprs reductions = reductionsIn(kernel.roots());
  if (reductions.size() < 4)
    return false;
  Substitution substitution(*kernel.graph);
  for (Expr reduction : reductions) {
    const bool isInnermost = reductionsIn(reduction->operands).empty();
    Expr shared = (isInnermost ? reductions.front() : reductions.back())->bound[0];
    if (reduction->bound.size() != 1 || reduction->bound[0]->extent() != shared->extent())
      return false;
    substitution.replaceLoop(reduction->bound[0], shared, shared);
  }
  kernel.substitute(substitution);
  return true;
}

bool isReductionOf(Expr value, llvm::StringRef combiner, Expr term) {
  value = withoutConversions(value);
  return value->kind == Kind::Reduce && value->name == combiner &&
         withoutConversions(value->operands[0]) == term;
}

bool saysAllAreMasked(Expr condition, Expr score) {
  if (condition->kind != Kind::Reduce || condition->name != "arith.andi")
    return false;
  Expr test = condition->operands[0];
  return test->is("arith.cmpf") && withoutConversions(test->operands[0]) == score &&
         floatOf(test->operands[1]) == -INFINITY &&
         mlir::cast<mlir::DictionaryAttr>(test->attribute)
                 .getAs<mlir::arith::CmpFPredicateAttr>("predicate")
                 .getValue() == mlir::arith::CmpFPredicate::OEQ;
}

/// Sets the score, if `weight` is exp(score - maximum) / sum.
bool matchSoftmax(Expr weight, AttentionForm &form) {
  weight = withoutConversions(weight);
  Expr allMasked = nullptr;
  if (weight->is("arith.select") && floatOf(weight->operands[1]) == 0) {
    allMasked = weight->operands[0];
    weight = withoutConversions(weight->operands[2]);
  }
  if (!weight->is("arith.divf"))
    return false;
  Expr power = withoutConversions(weight->operands[0]);
  if (!power->is("math.exp") || !isReductionOf(weight->operands[1], "arith.addf", power))
    return false;
  Expr difference = withoutConversions(power->operands[0]);
  if (!difference->is("arith.subf"))
    return false;
  form.score = difference->operands[0];
  form.zeroesMaskedRows = allMasked != nullptr;
  Expr score = withoutConversions(form.score);
  return (isReductionOf(difference->operands[1], "arith.maximumf", score) ||
          isReductionOf(difference->operands[1], "arith.maxnumf", score)) &&
         (!allMasked || saysAllAreMasked(allMasked, score));
}

bool findLoops(AttentionForm &form) {
  form.key = form.output.sum->bound[0];
  form.depth = form.scores.sum->bound[0];
  if (form.scores.left->dependsOn(form.key))
    std::swap(form.scores.left, form.scores.right);
  for (Expr loop : form.kernel.loops) {
    if (!form.score->dependsOn(loop) && form.output.right->dependsOn(loop))
      form.feature = loop;
    else if (form.scores.left->dependsOn(loop) && !form.scores.right->dependsOn(loop) &&
             !form.output.right->dependsOn(loop) &&
             (!form.query || loop->extent() >= form.query->extent()))
      form.query = loop;
  }
  llvm::copy_if(form.kernel.loops, std::back_inserter(form.batch),
                [&](Expr loop) { return loop != form.query && loop != form.feature; });
  return form.query && form.feature && !form.scores.left->dependsOn(form.key) &&
         std::max(form.depth->extent(), form.feature->extent()) <= maxHeadSize;
}

bool isMasked(Expr score) {
  score = withoutConversions(score);
  return floatOf(score) == -INFINITY ||
         (score->is("arith.addf") && llvm::any_of(score->operands, isMasked));
}

void findMasks(AttentionForm &form) {
  Graph &graph = *form.kernel.graph;
  Substitution withoutMasks(graph);
  for (Expr condition : nodesOf(form.score)) {
    if (condition->kind != Kind::Within || !isLinear(condition->operands[0]) ||
        condition->dependsOn(form.depth))
      continue;
    Expr position = condition->operands[0];
    const auto masksIf = [&](bool outcome) {
      Substitution substitution(graph);
      substitution.replace(condition, graph.truth(outcome));
      return isMasked(substitution(form.score));
    };
    const bool hasNoEnd = position->most < condition->number;
    const bool masksOutside = masksIf(false);
    if (!masksOutside && (!hasNoEnd || !masksIf(true)))
      continue;
    form.unmasked.push_back(masksOutside ? position : graph.sum({{position, -1}}, -1));
    if (hasNoEnd)
      withoutMasks.replace(condition, graph.truth(masksOutside));
  }
  form.unmaskedScore = withoutMasks(form.score);
}

} // namespace

bool AttentionForm::suitsTensorCores() const {
  const Type type = scores.left->type;
  const auto isOfType = [&](const Store &store) { return store.value->type == type; };
  const auto roundsToType = [&](Expr node) {
    return node->is("arith.truncf") && node->type == type && node->dependsOn(feature);
  };
  return (type.isF16() || type.isBF16()) && scores.right->type == type &&
         output.right->type == type &&
         (output.left->type == type || llvm::all_of(kernel.stores, isOfType) ||
          llvm::any_of(nodesOf(kernel.roots()), roundsToType));
}

bool AttentionForm::suitsWgmma() const {
  return suitsTensorCores() && std::max(depth->extent(), feature->extent()) <= maxHeadSize / 2 &&
         suitsTma(scores.left, depth, query) && suitsTma(scores.right, depth, key) &&
         suitsTma(output.right, feature, key);
}

std::optional<AttentionForm> matchAttention(const FusedKernel &kernel) {
  AttentionForm form{kernel};
  if (!shareLoops(form.kernel) || llvm::any_of(kernel.stores, [&](const Store &store) {
        return store.offset->free.size() != kernel.loops.size();
      }))
    return std::nullopt;
  const Exprs reductions = reductionsIn(form.kernel.roots());
  const std::optional<Product> scores = matchProduct(reductions.front());
  const std::optional<Product> output = matchProduct(reductions.back());
  if (!scores || !output || !scores->sum->type.isF32() || !output->sum->type.isF32())
    return std::nullopt;
  form.scores = *scores;
  form.output = *output;
  if (reductionsIn(form.output.left).empty())
    std::swap(form.output.left, form.output.right);
  if (!reductionsIn(form.output.right).empty() || !matchSoftmax(form.output.left, form) ||
      reductionsIn(form.score) != Exprs{scores->sum} || form.score->type.isF64() ||
      !findLoops(form))
    return std::nullopt;
  // The epilogue sees only the output.
  FusedKernel epilogue = form.kernel;
  Substitution substitution(*kernel.graph);
  substitution.replace(output->sum, kernel.graph->variable(output->sum->type));
  epilogue.substitute(substitution);
  if (!reductionsIn(epilogue.roots()).empty())
    return std::nullopt;
  findMasks(form);
  return form;
}

} // namespace tiletune::fusion
