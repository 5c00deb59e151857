#include "transforms/fusion/Rules.h"
#include "transforms/support/Index.h"

#include "llvm/ADT/DenseSet.h"

#include <cmath>
#include <map>

namespace tiletune::fusion {
namespace {

using Kind = Node::Kind;

/// The width of the vectors in which instructions are counted.
constexpr double countedLanes = 16;

bool isSubset(ArrayRef<Expr> some, ArrayRef<Expr> all) {
  return llvm::all_of(some, [&](Expr loop) { return llvm::is_contained(all, loop); });
}

SmallVector<std::int64_t> extentsOf(ArrayRef<Expr> loops) {
  return llvm::map_to_vector(loops, [](Expr loop) { return loop->extent(); });
}

bool hasNestedReductions(const FusedKernel &kernel) {
  return llvm::any_of(nodesOf(kernel.roots()), [&](Expr node) {
    return node->reduces() && !isSubset(node->free, kernel.loops);
  });
}

void findRows(RowsForm &form) {
  Exprs deciding = nodesOf(form.kernel.roots());
  llvm::erase_if(deciding, [](Expr node) { return !node->reduces(); });
  const bool isMap = deciding.empty();
  for (const Store &store : form.kernel.stores)
    if (!isSubset(form.kernel.loops, store.offset->free))
      deciding.push_back(store.offset);
  for (Expr loop : form.kernel.loops) {
    const bool isRow = (isMap && deciding.empty()) ||
                       llvm::any_of(deciding, [&](Expr node) { return node->dependsOn(loop); });
    (isRow ? form.rows : form.columns).push_back(loop);
  }
}

/// Passes over the same loops can share values, and reductions that do not need each other can
/// share a pass.
void shareLoops(RowsForm &form) {
  std::map<SmallVector<std::int64_t>, Exprs> shared = {{extentsOf(form.columns), form.columns}};
  Substitution substitution(*form.kernel.graph);
  for (Expr node : nodesOf(form.kernel.roots())) {
    if (node->kind != Kind::Reduce)
      continue;
    const Exprs &loops = shared.try_emplace(extentsOf(node->bound), node->bound).first->second;
    for (auto [own, other] : llvm::zip_equal(node->bound, loops))
      substitution.replaceLoop(own, other, other);
  }
  form.kernel.substitute(substitution);
}

void formPasses(RowsForm &form) {
  llvm::DenseMap<Expr, std::size_t> ready; // How many passes must have run before a node.
  for (Expr node : nodesOf(form.kernel.roots())) {
    std::size_t after = 0;
    for (Expr operand : node->operands)
      after = std::max(after, ready.lookup(operand));
    if (node->reduces() && isSubset(node->free, form.rows)) {
      while (after < form.passes.size() && form.passes[after].loops != node->bound)
        ++after;
      if (after == form.passes.size())
        form.passes.push_back({node->bound});
      form.passes[after++].reductions.push_back(node);
    }
    ready[node] = after;
  }
}

double accessWeight(Expr offset, Expr lanes) {
  const std::optional<std::int64_t> stride = strideOf(offset, lanes);
  if (!stride || std::abs(*stride) > 4)
    return countedLanes;
  return *stride == 0 || *stride == 1 ? 1 : 3;
}

double vectorsAlong(Expr lanes) { return std::ceil(lanes->extent() / countedLanes); }

/// Puts the loop last along which vectors cost least.
void orderLoops(Exprs &loops, ArrayRef<Expr> offsets) {
  const auto cost = [&](Expr loop) {
    double weight = 1;
    for (Expr offset : offsets)
      weight += offset->dependsOnAny(loops) ? accessWeight(offset, loop) : 0;
    return weight * vectorsAlong(loop) / loop->extent();
  };
  auto *best = std::ranges::min_element(loops, {}, cost);
  if (best != loops.end() && cost(*best) < cost(loops.back()))
    std::rotate(best, best + 1, loops.end());
}

double countInstructions(const RowsForm &form) {
  const auto timesOf = [&](Exprs loops, Expr &lanes) {
    lanes = form.acrossRows && !form.rows.empty() ? form.rows.back() : nullptr;
    const auto follow = [&](const Exprs &nest) {
      if (!form.acrossRows && !nest.empty() && llvm::is_contained(loops, nest.back()))
        lanes = nest.back();
    };
    follow(form.columns);
    for (const RowsForm::Pass &pass : form.passes)
      follow(pass.loops);
    const bool isVector = llvm::is_contained(loops, lanes);
    llvm::erase_if(loops, [&](Expr loop) { return llvm::is_contained(form.rows, loop); });
    const double times = static_cast<double>(iterationsOf(form.rows)) * iterationsOf(loops);
    return lanes ? times / lanes->extent() * (isVector ? vectorsAlong(lanes) : 1) : times;
  };
  double total = 0;
  Expr lanes = nullptr;
  for (Expr node : nodesOf(form.kernel.roots())) {
    Exprs loops = node->free;
    llvm::append_range(loops, node->bound);
    const double times = timesOf(loops, lanes);
    if (node->kind == Kind::Load)
      total +=
          times *
          (isTransposed(node, lanes, form.transposed) ? 5 : accessWeight(node->operands[0], lanes));
    else
      total += times * weightOf(node);
    if (node->kind == Kind::Reduce && !form.acrossRows)
      total += 12.0 * iterationsOf(form.rows);
  }
  for (const Store &store : form.kernel.stores) {
    const double times = timesOf(store.offset->free, lanes);
    total += times * accessWeight(store.offset, lanes);
  }
  return total;
}

void chooseVectors(RowsForm &form) {
  const Exprs nodes = nodesOf(form.kernel.roots());
  Exprs offsets;
  for (Expr node : nodes)
    if (node->kind == Kind::Load)
      offsets.push_back(node->operands[0]);
  for (const Store &store : form.kernel.stores)
    offsets.append(2, store.offset);
  RowsForm along = form;
  if (!form.passes.empty() || (form.rows.size() > 1 && form.rows.back()->extent() < 4))
    orderLoops(form.rows, offsets);
  for (Expr loop : form.rows)
    if (form.passes.empty() && form.columns.empty() &&
        llvm::any_of(nodes, [&](Expr node) { return isTransposed(node, form.rows.back(), loop); }))
      form.transposed = loop;
  form.instructions = countInstructions(form);

  along.acrossRows = false;
  orderLoops(along.columns, offsets);
  for (RowsForm::Pass &pass : along.passes) {
    if (pass.reductions[0]->kind == Kind::Fold)
      return;
    if (isSubset(pass.loops, along.columns))
      pass.loops = along.columns;
    else
      orderLoops(pass.loops, offsets);
  }
  along.instructions = countInstructions(along);
  if (!along.passes.empty() && along.instructions < form.instructions)
    form = std::move(along);
}

/// A few long rows would leave most threads idle, unless their one pass can be split.
bool hasTooFewRows(const RowsForm &form) {
  const std::int64_t length = std::max(
      iterationsOf(form.columns), form.passes.empty() ? 1 : iterationsOf(form.passes[0].loops));
  const bool canSplit = form.columns.empty() && form.passes.size() <= 1;
  return !canSplit && iterationsOf(form.rows) < 16 && length > (1 << 18);
}

} // namespace

double weightOf(Expr node) {
  if (node->kind != Kind::Apply)
    return node->reduces() || node->kind == Kind::Quotient || node->kind == Kind::Remainder ? 1 : 0;
  llvm::StringRef name = node->name;
  if (name.contains("div") || name.contains(".rem") || name.contains("sqrt"))
    return 8;
  const bool isCheap =
      !name.consume_front("math.") ||
      llvm::is_contained({"absf", "absi", "fma", "floor", "ceil", "copysign"}, name);
  return isCheap ? 1 : 20;
}

bool isTransposed(Expr load, Expr along, Expr across) {
  return across && load->kind == Kind::Load && strideOf(load->operands[0], across) == 1 &&
         std::abs(strideOf(load->operands[0], along).value_or(INT_MAX)) > 4;
}

SmallVector<Store, 2> RowsForm::rowStores() const {
  return llvm::filter_to_vector<2>(
      kernel.stores, [&](const Store &store) { return !store.offset->dependsOnAny(columns); });
}

SmallVector<Store, 2> RowsForm::columnStores() const {
  return llvm::filter_to_vector<2>(
      kernel.stores, [&](const Store &store) { return store.offset->dependsOnAny(columns); });
}

Exprs RowsForm::keptAfter(std::size_t pass) const {
  const Exprs &loops = passes[pass].loops;
  // What a pass computes in its loop, without going beyond the values in `known`.
  const auto visit = [&](Exprs pending, const llvm::DenseSet<Expr> &known) {
    llvm::DenseSet<Expr> seen;
    while (!pending.empty())
      if (Expr node = pending.pop_back_val(); node->dependsOnAny(loops) && !node->isAffine() &&
                                              seen.insert(node).second && !known.contains(node))
        llvm::append_range(pending, node->operands);
    return seen;
  };
  Exprs earlier;
  Exprs later = columns == loops ? rootsOf(columnStores()) : Exprs();
  for (auto [i, other] : llvm::enumerate(passes))
    for (Expr reduction : other.loops == loops ? other.reductions : Exprs())
      (i <= pass ? earlier : later).push_back(reduction->operands[0]);
  const llvm::DenseSet<Expr> computed = visit(earlier, {});
  const llvm::DenseSet<Expr> needed = visit(later, computed);
  Exprs kept = nodesOf(later);
  llvm::erase_if(kept,
                 [&](Expr node) { return !computed.contains(node) || !needed.contains(node); });
  return kept;
}

RowsForm formRows(const FusedKernel &kernel) {
  RowsForm form{kernel};
  findRows(form);
  const bool isNested = hasNestedReductions(kernel);
  if (!isNested)
    shareLoops(form);
  formPasses(form);
  chooseVectors(form);
  const bool repeatsStores = llvm::any_of(form.rowStores(), [&](const Store &store) {
    return !isSubset(form.rows, store.offset->free);
  });
  const bool hasPartialStores = llvm::any_of(form.columnStores(), [&](const Store &store) {
    return !isSubset(kernel.loops, store.offset->free);
  });
  if (isNested || repeatsStores || hasPartialStores || hasTooFewRows(form))
    form.instructions = INFINITY;
  return form;
}

std::optional<std::pair<RowsForm, RowsForm>>
splitReductions(const RowsForm &form, std::int64_t parts,
                llvm::function_ref<Value(std::int64_t, Type)> allocate) {
  if (parts < 2 || !form.columns.empty() || form.passes.size() != 1 ||
      form.passes[0].reductions[0]->kind == Kind::Fold)
    return std::nullopt;
  Graph &graph = *form.kernel.graph;
  const RowsForm::Pass &pass = form.passes[0];
  Expr loop = pass.loops[0];
  const std::int64_t extent = loop->extent();
  const std::int64_t unit = pass.loops.size() == 1 && !form.acrossRows ? 64 : 1;
  std::int64_t size = kernels::roundUp(kernels::ceilDiv(extent, parts), unit);
  // Parts that divide the loop need no guards.
  for (std::int64_t even = size; even < 2 * size && extent % size != 0; even += unit)
    size = extent % even == 0 ? even : size;
  if (size >= extent || size == 1)
    return std::nullopt;

  Expr part = graph.loop(kernels::ceilDiv(extent, size));
  Expr inner = graph.loop(size);
  Expr position = graph.sum({{part, size}, {inner}});
  Substitution cut(graph);
  cut.replaceLoop(loop, position, inner);
  cut.guardLoads(loop, graph.within(position, extent));
  FusedKernel first{form.kernel.graph, {part}};
  llvm::append_range(first.loops, form.rows);
  Expr offset = graph.linearize(first.loops, extentsOf(first.loops));
  FusedKernel second = form.kernel;
  Substitution combine(graph);
  for (Expr reduction : pass.reductions) {
    const auto neutral = mlir::cast<mlir::TypedAttr>(reduction->attribute);
    Expr term = graph.select(graph.within(position, extent), cut(reduction->operands[0]),
                             graph.constant(neutral));
    const Value buffer = allocate(iterationsOf(first.loops), reduction->type);
    first.stores.push_back(
        {buffer, offset, graph.reduce(reduction->name, neutral, cut.loopsFor(pass.loops), term)});
    combine.replace(reduction, graph.reduce(reduction->name, neutral, part,
                                            graph.load(buffer, offset, graph.truth(true))));
  }
  second.substitute(combine);
  return std::pair(formRows(first), formRows(second));
}

} // namespace tiletune::fusion
