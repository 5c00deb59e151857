#include "transforms/fusion/FusedKernel.h"

#include "transforms/fusion/Importer.h"

#include "llvm/ADT/SetVector.h"

namespace tiletune::fusion {
namespace {

using Kind = Node::Kind;

/// Splits one loop so that a division by a reshape's size goes away. Returns whether it did.
bool splitLoop(FusedKernel &kernel) {
  Graph &graph = *kernel.graph;
  for (Expr node : nodesOf(kernel.roots())) {
    if (node->kind != Kind::Quotient && node->kind != Kind::Remainder)
      continue;
    for (const auto &[loop, factor] : termsOf(node->operands[0])) {
      const std::int64_t size = node->number / std::abs(factor);
      if (loop->kind != Kind::Loop || node->number % factor != 0 || size >= loop->extent() ||
          loop->extent() % size != 0)
        continue;
      const Exprs parts = {graph.loop(loop->extent() / size), graph.loop(size)};
      Substitution substitution(graph);
      substitution.replaceLoop(loop, graph.sum({{parts[0], size}, {parts[1]}}), parts);
      // Where an offset keeps the division, a split would only shorten the vectors.
      if (substitution(node)->dependsOn(parts[1]) && !isLinear(substitution(node)))
        continue;
      kernel.substitute(substitution);
      return true;
    }
  }
  return false;
}

/// Whether each index moves as far in one iteration of `outer` as in all of `inner`.
bool walkAsOne(Expr outer, Expr inner, ArrayRef<Expr> nodes, ArrayRef<Expr> roots) {
  const auto isEither = [&](Expr node) { return node == outer || node == inner; };
  return llvm::none_of(roots, isEither) && llvm::all_of(nodes, [&](Expr node) {
           if (node->kind != Kind::Sum)
             return llvm::none_of(node->operands, isEither);
           std::int64_t difference = 0;
           for (const auto &[index, factor] : termsOf(node))
             difference += isEither(index) ? factor * (index == outer ? 1 : -inner->extent()) : 0;
           return difference == 0;
         });
}

bool mergeLoops(FusedKernel &kernel) {
  const Exprs roots = kernel.roots();
  const Exprs nodes = nodesOf(roots);
  SmallVector<ArrayRef<Expr>> nests = {kernel.loops};
  for (Expr node : nodes)
    nests.push_back(node->boundLoops());
  for (const ArrayRef<Expr> nest : nests) {
    for (std::size_t i = 1; i < nest.size(); ++i) {
      if (!walkAsOne(nest[i - 1], nest[i], nodes, roots))
        continue;
      Expr merged = kernel.graph->loop(iterationsOf(nest.slice(i - 1, 2)));
      Substitution substitution(*kernel.graph);
      substitution.replaceLoop(nest[i - 1], kernel.graph->number(0), {});
      substitution.replaceLoop(nest[i], merged, merged);
      kernel.substitute(substitution);
      return true;
    }
  }
  return false;
}

} // namespace

Exprs rootsOf(ArrayRef<Store> stores) {
  Exprs roots;
  for (const Store &store : stores)
    roots.append({store.offset, store.value});
  return roots;
}

Exprs FusedKernel::roots() const { return rootsOf(stores); }

SmallVector<Value> FusedKernel::inputs() const {
  llvm::SetVector<Value> sources;
  for (Expr node : nodesOf(roots()))
    if (node->source)
      sources.insert(node->source);
  return llvm::to_vector(sources);
}

void FusedKernel::substitute(Substitution &substitution) {
  loops = substitution.loopsFor(loops);
  for (Store &store : stores) {
    store.offset = substitution(store.offset);
    store.value = substitution(store.value);
  }
}

std::optional<FusedKernel> importKernel(ArrayRef<Value> results,
                                        llvm::function_ref<bool(Value)> isStored) {
  const auto sizeOf = [](Value tensor) { return llvm::product_of(shapeOf(tensor)); };
  const ArrayRef<std::int64_t> shape = shapeOf(*std::ranges::max_element(results, {}, sizeOf));
  FusedKernel kernel{std::make_shared<Graph>(results[0].getContext())};
  Graph &graph = *kernel.graph;
  Exprs indices;
  for (const std::int64_t size : shape)
    indices.push_back(graph.loop(size));
  llvm::copy_if(indices, std::back_inserter(kernel.loops),
                [](Expr loop) { return !loop->isNumber(); });
  const auto isLoaded = [&](Value tensor) {
    return !llvm::is_contained(results, tensor) && isStored(tensor);
  };
  Importer importer(graph, isLoaded);
  for (const Value result : results) {
    std::size_t rank = shape.size();
    while (llvm::product_of(shape.take_front(rank)) > sizeOf(result))
      --rank;
    if (llvm::product_of(shape.take_front(rank)) != sizeOf(result))
      return std::nullopt;
    Expr offset = graph.linearize(ArrayRef(indices).take_front(rank), shape.take_front(rank));
    kernel.stores.push_back(
        {result, offset,
         importer.element(result, graph.delinearize(offset, shapeOf(result)), graph.truth(true))});
  }
  while (splitLoop(kernel)) {
  }
  while (mergeLoops(kernel)) {
  }
  return kernel;
}

Expr flattenLoops(Graph &graph, Substitution &substitution, ArrayRef<Expr> loops) {
  if (loops.size() == 1)
    return loops[0];
  Expr flat = graph.loop(iterationsOf(loops));
  const auto extents = llvm::map_to_vector(loops, [](Expr loop) { return loop->extent(); });
  for (auto [loop, index] : llvm::zip_equal(loops, graph.delinearize(flat, extents)))
    substitution.replaceLoop(loop, index, loop == loops[0] ? Exprs{flat} : Exprs());
  return flat;
}

} // namespace tiletune::fusion
