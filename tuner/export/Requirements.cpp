#include "tuner/export/Requirements.h"

#include "core/Error.h"
#include "tuner/export/Cpuid.h"

#include <fmt/format.h>

#include <regex>

namespace tiletune {
namespace {

/// A cubin runs on its own major architecture, from its minor one up, and under a driver for its
/// ptxas's major version or a later one.
struct CubinNeeds {
  int major = 0;
  int minor = 0;
  bool exact = false; ///< Code for sm_90a runs on no later chip.
  int cuda = 0;
  std::string ptxas;

  explicit CubinNeeds(const LibraryKernel &kernel) {
    const Study &study = kernel.winner.study;
    std::smatch arch;
    std::smatch version;
    if (!std::regex_match(study.arch, arch, std::regex(R"(sm_(\d{1,3})(\d)([af]?))")) ||
        !std::regex_search(study.toolchain, version, std::regex(R"(ptxas ((\d{1,3})[\d.]*))")))
      throw InputError(fmt::format("the study of trial {} names no GPU architecture or no ptxas",
                                   kernel.winner.trial.id));
    major = std::stoi(arch[1]);
    minor = std::stoi(arch[2]);
    exact = arch[3] == "a";
    ptxas = version[1];
    cuda = std::stoi(version[2]);
  }
};

std::string describeGpu(const CubinNeeds &needs) {
  const std::map<int, const char *> releases = {{12, " (release 525)"}, {13, " (release 580)"}};
  return fmt::format("a GPU of compute capability {}.{}{}, and, for a cubin of ptxas {},\n"
                     "             a driver for CUDA {}{} or later",
                     needs.major, needs.minor,
                     needs.exact ? "" : fmt::format(" or a later {}.x", needs.major), needs.ptxas,
                     needs.cuda, releases.contains(needs.cuda) ? releases.at(needs.cuda) : "");
}

} // namespace

std::string describeRequirements(const LibraryKernel &kernel) {
  if (kernel.machine.target == Target::Cuda)
    return describeGpu(CubinNeeds(kernel));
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
  const CubinNeeds needs(kernel);
  return fmt::format("{{{}, {}, {:d}, {}}}", needs.major, needs.minor, needs.exact,
                     1000 * needs.cuda);
}

} // namespace tiletune
