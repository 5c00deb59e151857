// tune doctor

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "core/Version.h"
#include "tuner/Tuner.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/run/DeviceSelection.h"
#include "tuner/workers/CompilePool.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {
namespace {

class Doctor {
public:
  explicit Doctor(const SharedOptions &options) : options(options) {}

  int run() {
    examine("tiletune", true, [] { return std::string(releaseVersion()); });
    examine("mlir", true, [&] { return "MLIR and " + pool.describe(Target::Cpu).versions; });
    examine("cpu", true, [&] {
      const DeviceInfo cpu = open(Target::Cpu);
      return fmt::format("{} ({}), {} threads, {} of cache", cpu.name, cpu.machine.arch,
                         cpu.threads, formatBytes(static_cast<double>(cpu.cacheBytes)));
    });
    std::optional<DeviceInfo> gpu;
    const std::optional<Target> target = options.tuner.target;
    examine("gpu", target == Target::Cuda, [&] {
      const DeviceInfo found = open(Target::Cuda);
      gpu = found;
      return fmt::format("{} ({}), driver {}", found.name, found.machine.arch, found.driver);
    });
    examine("ptxas", target == Target::Cuda || (gpu && !target), [&] {
      const Toolchain toolchain = pool.describe(Target::Cuda);
      if (gpu)
        requireCompatible(*gpu, toolchain);
      return fmt::format("{} ({})", toolchain.ptxasPath,
                         toolchain.versions.substr(toolchain.versions.rfind(' ') + 1));
    });
    examine("database", true, [&] {
      return fmt::format("{}; spaces with trials: {}", options.database(),
                         Results(options.tuner.database).spaces().size());
    });
    if (options.json)
      printJson(findings);
    else if (healthy)
      fmt::print("Ready to tune for {}.\n", gpu && target != Target::Cpu ? "the GPU" : "the CPU");
    return healthy ? Success : BrokenEnvironment;
  }

private:
  DeviceInfo open(Target target) const {
    return RunnerPool(devices.runnerSettings(), 1,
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

  const SharedOptions &options;
  Console console;
  EventSink events{console.handler()};
  const DeviceSelection devices{options.tuner, std::nullopt, events};
  CompilePool pool{devices.compilerSettings(), 1};
  Json findings = Json::object();
  bool healthy = true;
};

} // namespace

int DoctorCommand::run(const SharedOptions &shared) {
  catchInterrupts();
  return Doctor(shared).run();
}

} // namespace tiletune::inline tuner_cli
