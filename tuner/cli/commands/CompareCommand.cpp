// tune compare A.db B.db

#include "tuner/cli/output/GateOutput.h"
#include "tuner/cli/output/QueryOutput.h"

namespace tiletune::inline tuner_cli {

int CompareCommand::run(const SharedOptions &shared) const {
  GateOutput output(*this, shared.json, {databases.at(0), databases.at(1), shared.database()});
  for (const std::string &name : databases)
    if (!std::filesystem::exists(name))
      throw InputError(name + " does not exist");
  Results baseline(databases[0], {.onEvent = output.handler()});
  Results newer(databases[1]);
  return output.finish(baseline.compare(newer, filterOf(shared, query), threshold));
}

} // namespace tiletune::inline tuner_cli
