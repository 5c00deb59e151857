#include "transforms/fusion/Partition.h"

#include "transforms/fusion/Importer.h"

#include "llvm/ADT/SetVector.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Transforms/RegionUtils.h"

#include <cmath>
#include <list>

using namespace mlir;

namespace tiletune::fusion {
namespace {

SetVector<Value> valuesUsedBy(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

class Partitioner {
public:
  explicit Partitioner(Block &body) : body(body) {}

  std::vector<Group> run() {
    for (Operation &op : body)
      if (!isFusible(&op))
        for (const Value used : valuesUsedBy(&op))
          require(used);
    // An op between two contractions belongs in the first one's epilogue, which runs only once for
    // each element. So prologues come last.
    for (const bool allowsPrologues : {false, true}) {
      while (forEachStored([&](Value tensor) { return dissolve(tensor, allowsPrologues); })) {
      }
      forEachStored([&](Value tensor) { return formAttention(tensor); });
    }
    while (forEachStored([&](Value tensor) { return joinSibling(tensor); })) {
    }
    return {groups.begin(), groups.end()};
  }

private:
  using Place = std::list<Group>::iterator;

  /// `value` is needed outside the groups.
  void require(Value value) {
    Operation *op = value.getDefiningOp();
    if (!isFusible(op) || !required.insert(value).second)
      return;
    if (isa<TensorType>(value.getType())) {
      // An op that is left alone may write into an empty tensor, which needs no kernel.
      if (op->getName().getStringRef() != "tensor.empty")
        store(value);
      return;
    }
    for (const Value operand : op->getOperands())
      require(operand);
  }

  /// Gives `tensor`, and all that it is computed from, kernels of their own.
  void store(Value tensor) {
    for (SmallVector<Value> pending = {tensor}; !pending.empty();) {
      const Value next = pending.pop_back_val();
      if (!isFusible(next.getDefiningOp()) || producers.contains(next))
        continue;
      const Group group =
          plan({next}, [](Value input) { return !isTrivial(input.getDefiningOp()); });
      producers[next] = groups.insert(groups.end(), group);
      llvm::append_range(pending, group.inputs);
    }
  }

  static Group plan(ArrayRef<Value> results, function_ref<bool(Value)> isStored) {
    const auto isLoaded = [&](Value tensor) { return !tensor.getDefiningOp() || isStored(tensor); };
    const std::optional<FusedKernel> kernel = importKernel(results, isLoaded);
    if (!kernel)
      return {.assessment = {.cost = INFINITY}};
    return {SmallVector<Value, 2>(results), kernel->inputs(), assess(*kernel)};
  }

  /// The kernel for `results` if the tensors `inlined` were not stored.
  Group planWithout(ArrayRef<Value> results, ArrayRef<Value> inlined) const {
    return plan(results, [&](Value tensor) {
      return producers.contains(tensor) && !isTrivial(tensor.getDefiningOp()) &&
             !llvm::is_contained(inlined, tensor);
    });
  }

  /// From the last to the first, so that the users of a tensor have settled before it is decided.
  /// Returns whether any call did.
  bool forEachStored(function_ref<bool(Value)> visit) {
    bool any = false;
    for (Operation &op : llvm::reverse(body))
      for (const Value result : op.getResults())
        any |= producers.contains(result) && visit(result);
    return any;
  }

  SmallVector<Group *> usersOf(Value tensor) {
    SmallVector<Group *> users;
    for (Group &group : groups)
      if (llvm::is_contained(group.inputs, tensor))
        users.push_back(&group);
    return users;
  }

  void remove(Value tensor) {
    groups.erase(producers.lookup(tensor));
    producers.erase(tensor);
  }

  static bool isAcceptable(const Assessment &fused, const Assessment &user,
                           const Assessment &producer, bool allowsPrologues) {
    if (fused.rule < std::max(user.rule, producer.rule))
      return false;
    // A transpose that would split the depth is better done by the kernel before.
    return allowsPrologues || user.rule == FusionRule::Rows ||
           (fused.hasPrologue == user.hasPrologue && fused.depthLoops <= user.depthLoops);
  }

  /// Computes `tensor` inside each kernel that uses it, if that costs less.
  bool dissolve(Value tensor, bool allowsPrologues) {
    if (required.contains(tensor))
      return false;
    const Assessment &own = producers.lookup(tensor)->assessment;
    const SmallVector<Group *> users = usersOf(tensor);
    SmallVector<Group, 2> fused;
    double saved = own.cost;
    for (const Group *user : users) {
      fused.push_back(planWithout(user->results, tensor));
      const Assessment &after = fused.back().assessment;
      if (std::isinf(after.cost) || !isAcceptable(after, user->assessment, own, allowsPrologues))
        return false;
      saved += user->assessment.cost - after.cost;
    }
    if (saved <= 0)
      return false;
    remove(tensor);
    for (auto [user, group] : llvm::zip_equal(users, fused))
      *user = group;
    return true;
  }

  /// The steps from the scores to the softmax do not pay one at a time, so they are taken together.
  bool formAttention(Value tensor) {
    constexpr std::size_t mostSteps = 6;
    Group &group = *producers.lookup(tensor);
    if (group.assessment.rule != FusionRule::Contraction)
      return false;
    for (const Value weights : SmallVector<Value>(group.inputs)) {
      SetVector<Value> steps;
      const auto isPrivate = [&](Value input) {
        return producers.contains(input) && !required.contains(input) &&
               llvm::all_of(usersOf(input), [&](const Group *user) {
                 return user == &group || steps.contains(user->results[0]);
               });
      };
      if (isPrivate(weights))
        steps.insert(weights);
      for (std::size_t i = 0; i < std::min(steps.size(), mostSteps); ++i) {
        const Group &step = *producers.lookup(steps[i]);
        if (step.assessment.rule == FusionRule::Rows) {
          steps.insert_range(llvm::filter_to_vector(step.inputs, isPrivate));
          continue;
        }
        const ArrayRef<Value> inlined = steps.getArrayRef().take_front(i + 1);
        const Group fused = planWithout(group.results, inlined);
        if (fused.assessment.rule != FusionRule::Attention || std::isinf(fused.assessment.cost))
          continue;
        group = fused;
        for (const Value inner : inlined)
          remove(inner);
        return true;
      }
    }
    return false;
  }

  /// Whether `user` needs a result of `producer` by way of something that is neither.
  bool dependsIndirectly(const Group &user, const Group &producer) const {
    SetVector<Value> needed;
    for (const Value input : membersOf(user).second)
      if (!llvm::is_contained(producer.results, input))
        needed.insert(input);
    for (std::size_t i = 0; i < needed.size(); ++i) {
      const Value value = needed[i];
      if (llvm::is_contained(producer.results, value))
        return true;
      if (producers.contains(value))
        needed.insert_range(membersOf(*producers.lookup(value)).second);
      else if (Operation *op = value.getDefiningOp())
        needed.insert_range(valuesUsedBy(op));
    }
    return false;
  }

  /// Gives a kernel the results of another that reads the same data, or one of its own results.
  bool joinSibling(Value tensor) {
    Group &group = *producers.lookup(tensor);
    for (Group &other : groups) {
      const auto isShared = [&](Value input) {
        return llvm::is_contained(group.results, input) || llvm::is_contained(group.inputs, input);
      };
      if (&other == &group || llvm::none_of(other.inputs, isShared))
        continue;
      SmallVector<Value, 2> results = group.results;
      llvm::append_range(results, other.results);
      const Group joined = planWithout(results, {});
      if (std::isinf(joined.assessment.cost) ||
          joined.assessment.cost >= group.assessment.cost + other.assessment.cost ||
          !isAcceptable(joined.assessment, group.assessment, other.assessment, true) ||
          dependsIndirectly(other, group) || dependsIndirectly(group, other))
        continue;
      const auto place = producers.lookup(other.results[0]);
      for (const Value result : other.results)
        producers[result] = producers.lookup(tensor);
      groups.erase(place);
      group = joined;
      return true;
    }
    return false;
  }

  Block &body;
  DenseSet<Value> required;
  std::list<Group> groups;
  DenseMap<Value, Place> producers; ///< Of each tensor that is stored.
};

} // namespace

std::vector<Group> formGroups(Block &body) { return Partitioner(body).run(); }

std::pair<SmallVector<Operation *>, SmallVector<Value>> membersOf(const Group &group) {
  const auto isOutside = [&](Value value) {
    return llvm::is_contained(group.inputs, value) || !isFusible(value.getDefiningOp());
  };
  // Each op follows its operands, in their order, so that equal groups list equal ops.
  SetVector<Operation *> ops;
  SetVector<Value> outside;
  const std::function<void(Operation *)> visit = [&](Operation *op) {
    if (ops.contains(op))
      return;
    for (const Value used : valuesUsedBy(op))
      isOutside(used) ? void(outside.insert(used)) : visit(used.getDefiningOp());
    ops.insert(op);
  };
  for (const Value result : group.results)
    visit(result.getDefiningOp());
  return {llvm::to_vector_of<Operation *>(ops), llvm::to_vector_of<Value>(outside)};
}

} // namespace tiletune::fusion
