// tune init PAYLOAD

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/AtomicWrite.h"
#include "core/process/Worker.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/init/Plan.h"
#include "tuner/space/MlirText.h"
#include "tuner/space/SpaceFile.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {
namespace {

PayloadOutline readOutline(const InitCommand &options) {
  const Source source = readMlirFile(options.payloadFile);
  if (const std::size_t hole = maskOf(source).find("${"); hole != std::string::npos)
    throw InputError(placeIn(source, hole) + ": init needs plain MLIR; put a value here for now");
  const Reply reply =
      Worker(workerCommand("tune-compile"))
          .call(Compile{Compile::Mode::Outline, {source}, options.entry}, {Seconds(120)});
  if (const auto *end = std::get_if<WorkerEnd>(&reply))
    throw InputError(fmt::format("{}: reading it, the compiler {}", source.name, end->description));
  if (const auto *failure = std::get_if<CompileFailure>(&std::get<Message>(reply))) {
    const Diagnostic &error = failure->diagnostics.at(0);
    throw InputError(
        fmt::format("{}:{}:{}: {}", source.name, error.line, error.column, error.message));
  }
  return parseOutline(std::get<Compiled>(std::get<Message>(reply)).facts);
}

} // namespace

int InitCommand::run(const SharedOptions &shared) const {
  const PayloadOutline outline = readOutline(*this);
  const std::filesystem::path payload = payloadFile;
  const std::string stem = payload.stem();
  const auto beside = [&](const char *ending) {
    return (payload.parent_path() / (stem + ending)).string();
  };
  if (beside(".json") == payloadFile)
    throw InputError(payloadFile + " would be overwritten by its own space file; name it .mlir");
  writeFiles({{beside(".json"), writeSpace(outline, payload.filename(), stem, entry)},
              {beside(".cpu.mlir"), writeSchedule(outline, Target::Cpu)},
              {beside(".cuda.mlir"), writeSchedule(outline, Target::Cuda)}},
             force);
  if (planNests(outline).empty())
    Console().warn("the payload has no linalg op with loops to tile, so the schedules are empty");
  if (shared.json)
    printJson(
        {{"space", beside(".json")}, {"schedules", {beside(".cpu.mlir"), beside(".cuda.mlir")}}});
  else
    fmt::print("wrote {0}, {1} and {2}\nnext: tune --space {0}\n", printable(beside(".json")),
               printable(beside(".cpu.mlir")), printable(beside(".cuda.mlir")));
  return Success;
}

} // namespace tiletune::inline tuner_cli
