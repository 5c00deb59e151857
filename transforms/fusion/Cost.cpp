#include "transforms/fusion/Cost.h"

#include "transforms/fusion/Importer.h"
#include "transforms/fusion/Rules.h"

#include "llvm/ADT/MapVector.h"

#include <cmath>

namespace tiletune::fusion {
namespace {

constexpr double launchCost = 32768;
constexpr double instructionCost = 2.4;
constexpr double lanes = 16;
/// Beyond this, a kernel takes long to compile and runs out of registers.
constexpr std::size_t maxNodes = 600;

double bytesOf(Type element) {
  return element.isIndex() ? 8 : std::ceil(element.getIntOrFloatBitWidth() / 8.0);
}

double trafficOf(const FusedKernel &kernel, ArrayRef<Expr> nodes) {
  llvm::MapVector<Value, double> read;
  for (Expr node : nodes) {
    if (node->kind != Node::Kind::Load)
      continue;
    double bytes = bytesOf(node->type);
    for (Expr loop : node->free)
      bytes *= loop->extent();
    read[node->source] = std::min(read[node->source] + bytes,
                                  llvm::product_of(shapeOf(node->source)) * bytesOf(node->type));
  }
  double traffic = 0;
  for (const auto &[source, bytes] : read)
    traffic += bytes;
  for (const Store &store : kernel.stores)
    traffic += iterationsOf(store.offset->free) * bytesOf(store.value->type);
  return traffic;
}

/// The instructions for one vector of `roots`, of which `given` is at hand.
double instructionsFor(ArrayRef<Expr> roots, Expr given, ArrayRef<Expr> loops) {
  const Exprs inside = given ? nodesOf(given) : Exprs();
  double total = 0;
  for (Expr node : nodesOf(roots)) {
    if (llvm::is_contained(inside, node) &&
        !llvm::all_of(node->free, [&](Expr loop) { return llvm::is_contained(loops, loop); }))
      continue;
    const bool gathers = node->kind == Node::Kind::Load && !isLinear(node->operands[0]);
    const double weight = node->kind == Node::Kind::Load ? 1 : weightOf(node);
    // What depends on few of the loops is mostly computed outside the others.
    total += (gathers ? lanes : weight) /
             (node->free.size() < std::min<std::size_t>(2, loops.size()) ? lanes : 1);
  }
  return total;
}

/// Each factor is prepared again for each tile of the other one.
double instructionsOf(const Product &product, double batch, double m, double n, double k) {
  const auto preparing = [&](Expr factor, double own, double other) {
    return isPlainLoad(factor)
               ? 0
               : instructionsFor(factor, nullptr, factor->free) * own * k * std::ceil(other / 128);
  };
  return batch * ((m * n * k) + preparing(product.left, m, n) + preparing(product.right, n, m)) /
         lanes;
}

bool hasPrologue(const Product &product) {
  return !isPlainLoad(product.left) || !isPlainLoad(product.right);
}

} // namespace

Assessment assess(const FusedKernel &kernel) {
  const Exprs nodes = nodesOf(kernel.roots());
  Assessment result{.reduces = llvm::any_of(nodes, [](Expr node) { return node->reduces(); })};
  const double vectors = iterationsOf(kernel.loops) / lanes;
  double instructions = 0;
  if (const std::optional<AttentionForm> attention = matchAttention(kernel)) {
    const double batch = iterationsOf(attention->batch);
    const double queries = attention->query->extent();
    const double keys = attention->key->extent();
    Product output = attention->output;
    output.left = output.right;
    result.rule = FusionRule::Attention;
    result.hasPrologue = hasPrologue(attention->scores) || hasPrologue(output);
    instructions =
        instructionsOf(attention->scores, batch, queries, keys, attention->depth->extent()) +
        instructionsOf(output, batch, queries, attention->feature->extent(), keys) +
        (batch * queries * keys / lanes * 30) +
        (vectors * instructionsFor(attention->kernel.roots(), output.sum, attention->kernel.loops));
  } else if (const std::optional<ContractionForm> form = matchContraction(kernel)) {
    result.rule = FusionRule::Contraction;
    result.hasPrologue = hasPrologue(form->product);
    result.depthLoops = form->k.size();
    instructions = instructionsOf(form->product, iterationsOf(form->batch), iterationsOf(form->m),
                                  iterationsOf(form->n), iterationsOf(form->k)) +
                   (vectors * instructionsFor(kernel.roots(), form->product.sum, kernel.loops));
  } else {
    instructions = formRows(kernel).instructions;
  }
  result.cost = nodes.size() > maxNodes
                    ? INFINITY
                    : launchCost + trafficOf(kernel, nodes) + (instructionCost * instructions);
  return result;
}

} // namespace tiletune::fusion
