#include "tuner/export/Requirements.h"

#include "core/Error.h"
#include "core/TargetTable.h"
#include "runtime/device/CubinRequirements.h"
#include "runtime/host/Cpuid.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_export {
namespace {

CubinRequirements requirementsOf(const LibraryKernel &kernel) {
  const Study &study = kernel.winner.study;
  const std::optional<CubinRequirements> needs = cubinRequirements(study.arch, study.toolchain);
  if (!needs || needs->ptxas.empty())
    throw InputError(fmt::format("the study of trial {} names no GPU architecture or no ptxas",
                                 kernel.winner.trial.id));
  return *needs;
}

std::string describeGpu(const CubinRequirements &needs) {
  const int cuda = needs.driverVersion / 1000;
  const std::map<int, const char *> releases = {{12, " (release 525)"}, {13, " (release 580)"}};
  return fmt::format("a GPU of compute capability {}.{}{}, and, for a cubin of ptxas {},\n"
                     "             a driver for CUDA {}{} or later",
                     needs.major, needs.minor,
                     needs.exact ? "" : fmt::format(" or a later {}.x", needs.major), needs.ptxas,
                     cuda, releases.contains(cuda) ? releases.at(cuda) : "");
}

} // namespace

std::string describeRequirements(const LibraryKernel &kernel) {
  if (infoOf(kernel.machine.target).isGpu)
    return describeGpu(requirementsOf(kernel));
  std::string text = "an x86-64 CPU";
  std::size_t count = 0;
  for (const CpuidTest &test : cpuidTestsFor(kernel.cpuFeatures)) {
    text += count == 0 ? " with" : ",";
    text += fmt::format("{}{}", ++count % 8 == 0 ? "\n             " : " ", test.feature);
  }
  return text;
}

std::string cpuRequirements(const LibraryKernel &kernel) {
  std::string rows = "{\n";
  for (const auto &[feature, leaf, subleaf, word, mask, least, state] :
       cpuidTestsFor(kernel.cpuFeatures))
    rows += fmt::format("  {{{:#x}, {}, {}, {:#x}, {}, {:#x}}}, /* {} */\n", leaf, subleaf, word,
                        mask, least, state, feature);
  return rows + "  {0, 0, 0, 0, 0, 0}}";
}

std::string cudaRequirements(const LibraryKernel &kernel) {
  const CubinRequirements needs = requirementsOf(kernel);
  return fmt::format("{{{}, {}, {:d}, {}}}", needs.major, needs.minor, needs.exact,
                     needs.driverVersion);
}

} // namespace tiletune::inline tuner_export
