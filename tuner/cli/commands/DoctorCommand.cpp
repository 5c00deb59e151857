// tune doctor

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "core/Version.h"
#include "results/Queries.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/run/DeviceSelection.h"
#include "tuner/workers/CompilePool.h"

#include <fmt/format.h>

namespace tiletune {
namespace {

class Doctor {
public:
  explicit Doctor(const Options &options) : options(options) {}

  int run() {
    examine("tiletune", true, [] { return std::string(releaseVersion()); });
    examine("mlir", true, [&] { return "MLIR and " + pool.describe(Target::Cpu).versions; });
    examine("cpu", true, [&] {
      const DeviceInfo cpu = open(Target::Cpu);
      return fmt::format("{} ({}), {} threads, {} of cache", cpu.name, cpu.machine.arch,
                         cpu.threads, formatBytes(static_cast<double>(cpu.cacheBytes)));
    });
    std::optional<DeviceInfo> gpu;
    examine("gpu", options.target == "cuda", [&] {
      const DeviceInfo found = open(Target::Cuda);
      gpu = found;
      return fmt::format("{} ({}), driver {}", found.name, found.machine.arch, found.driver);
    });
    examine("ptxas", options.target == "cuda" || (gpu && options.target == "auto"), [&] {
      const Toolchain toolchain = pool.describe(Target::Cuda);
      if (gpu)
        requireCompatible(*gpu, toolchain);
      return fmt::format("{} ({})", toolchain.ptxasPath,
                         toolchain.versions.substr(toolchain.versions.rfind(' ') + 1));
    });
    examine("database", true, [&] {
      Database database(options.database, Database::Mode::Read);
      return fmt::format("{}; spaces with trials: {}", options.database,
                         spaceNames(database).size());
    });
    if (options.json)
      printJson(findings);
    else if (healthy)
      fmt::print("Ready to tune for {}.\n", gpu && options.target != "cpu" ? "the GPU" : "the CPU");
    return healthy ? Success : BrokenEnvironment;
  }

private:
  DeviceInfo open(Target target) const {
    return RunnerPool(workers.runners, 1,
                      [&](RunnerLink &runner, std::size_t) { runner.open({target}); })
        .device();
  }

  void examine(const char *part, bool needed, const std::function<std::string()> &probe) {
    bool found = true;
    std::string detail;
    try {
      detail = probe();
    } catch (const std::runtime_error &error) {
      found = false;
      detail = error.what();
    }
    healthy &= found || !needed;
    findings[part] = {{"ok", found}, {"detail", detail}};
    const char *trouble = needed ? "BROKEN" : "missing";
    if (!options.json)
      fmt::print("{:<10}{:<9}{}\n", part, found ? "ok" : trouble, printable(detail));
  }

  const Options &options;
  Console console;
  const Workers workers{options, console};
  CompilePool pool{workers.compilers, 1};
  Json findings = Json::object();
  bool healthy = true;
};

} // namespace

int runDoctor(const Options &options) {
  catchInterrupts();
  return Doctor(options).run();
}

} // namespace tiletune
