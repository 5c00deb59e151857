// Runs Triton's and CUTLASS's kernels on the GPU and on the emulator. Both outputs stay in the
// step's folder, and so in the archive.

#include "core/Json.h"
#include "tests/gpu/check/Checks.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <numeric>
#include <set>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

Line compare(StepContext &step, const fs::path &folder) {
  const std::string name = folder.filename();
  std::vector<std::string> outputs;
  for (const std::string device : {"gpu", "emulator"}) {
    const fs::path file = step.folder / fmt::format("{}.{}.bin", name, device);
    const CommandResult result = step.run({program("run-ptx"), device, folder, file});
    if (result.errors.find("need a Hopper GPU") != std::string::npos)
      throw Line{Verdict::NoTool, "they need a Hopper GPU"};
    if (!result.status.succeeded())
      return {Verdict::Failed, result.describe(), name};
    outputs.push_back(readFile(file));
  }
  if (outputs[0] == outputs[1])
    return {Verdict::Passed, "the GPU and the emulator give the same bytes", name};
  const std::size_t differing =
      std::inner_product(outputs[0].begin(), outputs[0].end(), outputs[1].begin(), std::size_t(),
                         std::plus(), std::not_equal_to());
  // The emulator's approximate instructions are exact.
  const bool rounds = Json::parse(readFile(folder / "launch.json")).at("tolerance") != 0;
  return {rounds ? Verdict::Measured : Verdict::Failed,
          fmt::format("{} of {} bytes differ between the GPU and the emulator", differing,
                      outputs[0].size()),
          name};
}

} // namespace

void compareOutsideKernels(StepContext &step, const Case &subject) {
  std::error_code missing;
  std::set<fs::path> folders;
  for (const fs::path &folder :
       fs::directory_iterator(filesFolder().parent_path() / "outside-kernels", missing))
    if (folder.filename().string().starts_with(subject.file.stem().string()))
      folders.insert(folder);
  if (folders.empty())
    throw Line{Verdict::NoTool, "scripts/outside-kernels.sh has not built them"};
  for (const fs::path &folder : folders)
    step.report(compare(step, folder));
}

} // namespace tiletune
