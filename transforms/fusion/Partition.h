#pragma once

#include "transforms/fusion/Cost.h"

namespace tiletune::fusion {

/// Ops that become one kernel. A cheap op may belong to several groups.
struct Group {
  SmallVector<Value, 2> results;
  SmallVector<Value> inputs; ///< The tensors that it loads, and the scalars that it is given.
  Assessment assessment;
};

/// Decides which tensors of `body` are stored in memory. Each starts out with a kernel of its own,
/// and is then computed inside the kernels that use it wherever that costs less.
std::vector<Group> formGroups(mlir::Block &body);

/// The ops of `group` in their order, and the values that they take from outside it.
std::pair<SmallVector<mlir::Operation *>, SmallVector<Value>> membersOf(const Group &group);

} // namespace tiletune::fusion
