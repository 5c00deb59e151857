#pragma once

// The results of the regression gates, and their history.

#include "core/Kernel.h"
#include "results/Check.h"
#include "results/Database.h"

namespace tiletune::inline results {

/// The code that a winner is held to: the last that was accepted since it was last tuned, or else
/// its own.
Kernel loadBaseline(Database &database, const Trial &winner);

/// What a check was made with.
struct CheckContext {
  RowId run = 0;
  std::string spaceDigest;
  std::string toolchain;
  double threshold = 0;
};

/// `rebuilt` is null if there is no such code. It is kept if the check is accepted.
void recordCheck(Database &database, const CheckContext &context, const Check &check,
                 const Kernel &baseline, const Kernel *rebuilt);

} // namespace tiletune::inline results
