#include "runtime/inprocess/InProcessKernel.h"

#include "core/Error.h"
#include "core/TargetTable.h"
#include "core/Text.h"
#include "runtime/cuda/CudaLauncher.h"
#include "runtime/host/Cpuid.h"
#include "runtime/inprocess/LoadedObject.h"
#include "runtime/inprocess/SharedThreadPool.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace tiletune::inline runtime_inprocess {
namespace {

class CpuKernel final : public InProcessKernel {
public:
  explicit CpuKernel(const StoredKernel &stored)
      : object(readElfObject(stored.kernel.code), kernelImports()),
        pool(SharedThreadPool::ofSize(std::max(1, stored.threads))) {}

  void run(std::span<void *const> pointers, void *) override {
    // The entry only reads the array.
    pool->run(object.entry(), const_cast<void **>(pointers.data()));
  }

private:
  LoadedObject object;
  std::shared_ptr<SharedThreadPool> pool;
};

/// Without the compiler's own list, the code may use whatever the machine that tuned it had.
std::vector<std::string> cpuFeaturesOf(const StoredKernel &stored) {
  if (!stored.cpuFeatures.empty())
    return stored.cpuFeatures;
  std::vector<std::string> features;
  std::istringstream list(stored.machine.features);
  for (std::string feature; std::getline(list, feature, ',');)
    if (feature.starts_with('+'))
      features.push_back(feature.substr(1));
  return features;
}

std::unique_ptr<InProcessKernel> loadCpuKernel(const StoredKernel &stored) {
  const std::string &triple = stored.machine.triple;
  if (!hostIsX86 || !(triple.empty() || triple.starts_with("x86_64")))
    throw EnvironmentError("a CPU kernel runs in the caller's process only on x86-64, and only if "
                           "it was tuned there");
  if (const std::vector<std::string_view> missing = missingInstructionSets(cpuFeaturesOf(stored));
      !missing.empty())
    throw EnvironmentError(
        fmt::format("the kernel was tuned for {}, and this CPU lacks {}; tune it on this machine",
                    stored.machine.arch, fmt::join(missing, ", ")));
  return std::make_unique<CpuKernel>(stored);
}

class CudaKernel final : public InProcessKernel {
public:
  explicit CudaKernel(CudaLauncher launch) : launch(std::move(launch)) {}
  void run(std::span<void *const> pointers, void *stream) override { launch(pointers, stream); }

private:
  CudaLauncher launch;
};

std::unique_ptr<InProcessKernel> loadCudaKernel(const StoredKernel &stored) {
  // The driver takes a cubin without its length.
  checkElfTables(stored.kernel.code);
  for (const Launch &launch : stored.kernel.launches)
    for (const int operand : launch.operands)
      if (operand < 0 || std::cmp_greater(operand, stored.operands.size()))
        throw InputError("a stored kernel cannot be used: its launches do not fit its operands");
  const std::optional<CubinRequirements> requirements =
      cubinRequirements(stored.machine.arch, stored.toolchain);
  if (!requirements)
    throw InputError("a stored kernel cannot be used: '" + abbreviate(stored.machine.arch, 40) +
                     "' is not a CUDA architecture");
  return std::make_unique<CudaKernel>(
      makeCudaLauncher(stored.kernel, stored.operands, *requirements));
}

struct KernelLoader {
  Target target;
  std::unique_ptr<InProcessKernel> (*load)(const StoredKernel &);
};

constexpr auto kernelLoaders =
    std::to_array<KernelLoader>({{Target::Cpu, loadCpuKernel}, {Target::Cuda, loadCudaKernel}});

} // namespace

std::unique_ptr<InProcessKernel> loadInProcess(const StoredKernel &stored) {
  const Target target = stored.machine.target;
  const auto *loader = std::ranges::find(kernelLoaders, target, &KernelLoader::target);
  if (loader == kernelLoaders.end())
    throw EnvironmentError(
        fmt::format("a kernel for {} cannot run in the caller's process", infoOf(target).name));
  return loader->load(stored);
}

} // namespace tiletune::inline runtime_inprocess
