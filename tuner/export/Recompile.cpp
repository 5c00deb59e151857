#include "tuner/export/Recompile.h"

#include "core/TargetTable.h"
#include "core/process/Worker.h"
#include "tuner/space/Template.h"

#include <algorithm>

namespace tiletune::inline tuner_export {

const Snapshot *Recompiled::find(Snapshot::Stage stage) const {
  const auto found = std::ranges::find(snapshots, stage, &Snapshot::stage);
  return found == snapshots.end() ? nullptr : &*found;
}

Recompiled recompile(const TrialReport &report, const Recipe &recipe,
                     const CompilerOptions &options, Compile::Mode mode) {
  std::vector<std::string> names;
  Value::List values;
  for (const Bindings *bindings : {&report.study.problem, &report.trial.config}) {
    for (const auto &[name, value] : *bindings) {
      names.push_back(name);
      values.push_back(value);
    }
  }
  Recompiled rebuilt{.machine = recipe.machine};
  for (const Source &source : recipe.sources)
    rebuilt.sources.push_back(Template(source, names, limitsOf(recipe.machine)).render(values));

  Worker worker(workerCommand("tune-compile", options.workerFolder));
  // The CPU's toolchain is what shapes the IR, and needs no ptxas.
  const Reply toolchain = worker.call(DescribeToolchain{}, {Seconds(120)});
  if (const auto *current = std::get_if<Toolchain>(std::get_if<Message>(&toolchain));
      current && !report.study.toolchain.starts_with(current->versions))
    rebuilt.caveat = "the trial was built with " + report.study.toolchain + "; this is from " +
                     current->versions;
  const Compile request{.mode = mode,
                        .sources = rebuilt.sources,
                        .entry = recipe.entry,
                        .arguments = recipe.arguments,
                        .machine = recipe.machine,
                        .snapshots = true,
                        .assemble = false};
  const Reply reply = worker.call(request, {options.timeout}, [&](const Message &message) {
    if (const auto *snapshot = std::get_if<Snapshot>(&message))
      rebuilt.snapshots.push_back(*snapshot);
  });
  if (const auto *end = std::get_if<WorkerEnd>(&reply))
    rebuilt.failure = end->toFailure();
  else if (const auto *failure = std::get_if<CompileFailure>(&std::get<Message>(reply)))
    rebuilt.failure = Failure{failure->status, failure->stage, failure->diagnostics.at(0).message};
  if (!rebuilt.failure) {
    const auto &compiled = std::get<Compiled>(std::get<Message>(reply));
    rebuilt.operands = compiled.signature.operands;
    rebuilt.results = compiled.signature.results;
    rebuilt.cpuFeatures = compiled.cpuFeatures;
  }
  return rebuilt;
}

} // namespace tiletune::inline tuner_export
