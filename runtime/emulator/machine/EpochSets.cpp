#include "runtime/emulator/machine/EpochSets.h"

namespace tiletune::inline runtime_emulator_machine {

EpochSets::Set EpochSets::findUnordered(Set set, const Accessor &by) const {
  for (; set != empty; set = nodes[set].next) {
    const Node &node = nodes[set];
    if (by.isThread() && node.epoch.agent == by.epoch.agent)
      continue;
    const bool crossesProxies = !by.isThread() && by.needsFence && node.needsFence;
    if (crossesProxies ? !by.seen->coversFenced(node.epoch) : !by.seen->covers(node.epoch))
      break;
  }
  return set;
}

EpochSets::Set EpochSets::withoutOrdered(Set set, const Accessor &by) {
  if (set == empty)
    return empty;
  const Node node = nodes[set];
  const Set rest = withoutOrdered(node.next, by);
  if (node.epoch.agent == by.epoch.agent || by.seen->covers(node.epoch))
    return rest;
  if (rest == node.next)
    return set;
  nodes.push_back({node.epoch, rest, node.needsFence});
  return nodes.size() - 1;
}

EpochSets::Set EpochSets::extend(Set set, const Accessor &by) {
  const Set rest = withoutOrdered(set, by);
  const bool needsFence = by.isThread() && by.needsFence;
  Set result = set;
  if (rest == empty && set != empty) {
    result = with(empty, by);
  } else if (const Node &node = nodes[set];
             node.epoch != by.epoch || node.next != rest || node.needsFence != needsFence) {
    nodes.push_back({by.epoch, rest, needsFence});
    result = nodes.size() - 1;
  }
  nodes[set].extendedAt = stamp;
  return nodes[set].extended = result;
}

} // namespace tiletune::inline runtime_emulator_machine
