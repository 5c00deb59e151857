// tune regress --space F

#include "tuner/cli/output/GateOutput.h"
#include "tuner/cli/output/QueryOutput.h"

namespace tiletune::inline tuner_cli {

int RegressCommand::run(const SharedOptions &shared) const {
  catchInterrupts();
  GateOutput output(*this, shared.json, {shared.database()});
  RegressOptions options{.filter = filterOf(shared),
                         .threshold = threshold,
                         .accept = accept,
                         .seed = shared.tuning.seed,
                         .onEvent = output.handler()};
  const Budget budget = shared.budget.value_or(options.budget);
  if (!std::holds_alternative<Seconds>(budget))
    throw InputError("--budget is a time here, such as 30s");
  options.budget = std::get<Seconds>(budget);
  return output.finish(Tuner(shared.tuner).regress(SearchSpace::load(spaceFile), options));
}

} // namespace tiletune::inline tuner_cli
