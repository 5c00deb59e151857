// tune init PAYLOAD

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/AtomicWrite.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/init/Derive.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {

int InitCommand::run(const SharedOptions &shared) const {
  const DerivedSpace space = deriveSpace(payloadFile, entry);
  const std::filesystem::path payload = payloadFile;
  const std::string stem = payload.stem();
  const auto beside = [&](const char *ending) {
    return (payload.parent_path() / (stem + ending)).string();
  };
  if (beside(".json") == payloadFile)
    throw InputError(payloadFile + " would be overwritten by its own space file; name it .mlir");
  writeFiles({{beside(".json"), space.json},
              {beside(".cpu.mlir"), space.texts.at(stem + ".cpu.mlir")},
              {beside(".cuda.mlir"), space.texts.at(stem + ".cuda.mlir")}},
             force);
  if (space.isEmpty)
    Console().warn("the payload has no op on tensors and no linalg op with loops, so the schedules "
                   "make no kernel");
  if (shared.json)
    printJson(
        {{"space", beside(".json")}, {"schedules", {beside(".cpu.mlir"), beside(".cuda.mlir")}}});
  else
    fmt::print("wrote {0}, {1} and {2}\nnext: tune --space {0}\n", printable(beside(".json")),
               printable(beside(".cpu.mlir")), printable(beside(".cuda.mlir")));
  return Success;
}

} // namespace tiletune::inline tuner_cli
