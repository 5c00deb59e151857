#pragma once

#include <string>

namespace tiletune::inline tuner_workers {

/// Worker after worker was lost over a candidate. That is no verdict on it, and is never stored.
struct Lost {
  std::string reason;
};

} // namespace tiletune::inline tuner_workers
