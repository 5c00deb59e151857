#include "runtime/emulator/KernelCheck.h"

#include "runtime/emulator/EmulatedLaunch.h"
#include "runtime/emulator/machine/EncodedTensorMap.h"

#include <fmt/format.h>

#include <functional>
#include <numeric>
#include <set>

namespace tiletune::inline runtime_emulator {
namespace {

/// How the blocks of a launch are sampled. Work is counted in accesses, not in time, so that a
/// check repeats exactly.
struct Sampling {
  CheckLevel atEdges;
  CheckLevel elsewhere;
  double effort;
  /// What is left of the launch is run, without race detection, if it makes no more accesses.
  double cheapAccesses;
};
constexpr Sampling firstSampling{CheckLevel::RacesAndCounts, CheckLevel::Races, 8e6, 20e6};
constexpr Sampling laterSampling{CheckLevel::Writes, CheckLevel::Writes, 1e6, 2e6};
/// The same limit if the blocks that ran seem too few to cover an output.
constexpr double affordableAccesses = 500e6;

/// The clusters of the blocks at the start, the middle and the end of each dimension.
std::set<std::int64_t> edgeClusters(const Launch &launch, std::int64_t clusterSize) {
  std::vector<std::int64_t> extents = launch.tiles;
  if (extents.empty())
    extents.assign(launch.grid.rbegin(), launch.grid.rend());
  std::erase(extents, 1);
  std::set<std::int64_t> blocks = {0};
  for (const std::int64_t extent : extents) {
    std::set<std::int64_t> longer;
    for (const std::int64_t block : blocks)
      for (const std::int64_t index :
           {std::int64_t{0}, extents.size() > 3 ? 0 : extent / 2, extent - 1})
        longer.insert((block * extent) + index);
    blocks = std::move(longer);
  }
  std::set<std::int64_t> clusters;
  for (const std::int64_t block : blocks)
    clusters.insert(block / clusterSize);
  return clusters;
}

std::vector<EncodedTensorMap> encodeTensorMaps(const Launch &launch,
                                               const std::vector<Argument> &arguments) {
  std::vector<EncodedTensorMap> maps;
  maps.reserve(launch.tensorMaps.size());
  for (const TensorMap &map : launch.tensorMaps)
    maps.push_back(EncodedTensorMap::of(map, arguments.at(map.operand).value));
  return maps;
}

/// The blocks of a cluster run together, so here they count as one block.
class LaunchCheck {
public:
  LaunchCheck(DeviceProgram &program, const Launch &launch, std::vector<Argument> &arguments,
              const EmulationOptions &options)
      : launch(launch), arguments(arguments), options(options),
        tensorMaps(encodeTensorMaps(launch, arguments)), parameters(findParameters(arguments)),
        emulation(program, launch, regionsOf(arguments), parameters.data()),
        edges(edgeClusters(launch, emulation.clusterSize())), stride(strideFor(blocks())),
        maxWritten(arguments.size()) {}

  std::int64_t blocks() const { return emulation.clusters(); }
  std::int64_t blocksSampled() const { return sampled; }
  std::int64_t blocksRun() const { return ran; }
  const AccessCounts &accessCounts() const { return counts; }

  /// `touched` are the operands of earlier launches.
  void run(const Sampling &sampling, bool mustFinish, const std::set<int> &touched) {
    for (const std::int64_t block : edges)
      sample(block, sampling.atEdges);
    for (; step < blocks() && (options.allBlocks ||
                               static_cast<double>(emulation.memory().effort()) < sampling.effort);
         ++step)
      if (const std::int64_t block = options.allBlocks ? step : blockAt(step);
          !edges.contains(block))
        sample(block, sampling.elsewhere);
    if (sampled == blocks())
      return;
    const double accessesLeft = static_cast<double>(emulation.memory().accesses()) /
                                static_cast<double>(sampled) *
                                static_cast<double>(blocks() - sampled);
    const bool anyUncovered = anyOutput([&](int operand) { return cannotCover(operand); });
    if (!mustFinish && accessesLeft > affordableAccesses)
      refuseIncompleteOutputs(touched);
    // Filling in would hide unwritten elements, or the part of an output that an earlier launch
    // made.
    mustFinish |=
        sawIdleBlock || anyOutput([&](int operand) {
          return hasUnwrittenEnd(operand) || (cannotCover(operand) && touched.contains(operand));
        });
    if (mustFinish || accessesLeft <= (anyUncovered ? affordableAccesses : sampling.cheapAccesses))
      runRemainingBlocks();
    else
      fillFromReference();
  }

  /// Takes the place of `run`.
  void runWithoutRaceDetection() {
    for (std::int64_t block = 0; block < blocks(); ++block)
      runBlock(block, CheckLevel::Bounds);
  }

private:
  std::vector<void *> findParameters(std::vector<Argument> &values) {
    std::vector<void *> pointers;
    pointers.reserve(launch.operands.size() + tensorMaps.size());
    for (const int operand : launch.operands)
      pointers.push_back(&values.at(operand).value);
    for (EncodedTensorMap &map : tensorMaps)
      pointers.push_back(&map);
    return pointers;
  }

  static std::vector<Region> regionsOf(const std::vector<Argument> &arguments) {
    std::vector<Region> regions;
    regions.reserve(arguments.size());
    for (const Argument &argument : arguments)
      regions.push_back({argument.name, argument.isScalar ? 0 : argument.value, argument.bytes,
                         argument.isInput ? Region::Kind::Input : Region::Kind::Global});
    return regions;
  }

  /// Steps of this length visit every block, and spread the first ones evenly.
  static std::int64_t strideFor(std::int64_t blocks) {
    auto stride = static_cast<std::int64_t>(0.618 * static_cast<double>(blocks));
    while (std::gcd(stride, blocks) != 1)
      ++stride;
    return stride;
  }

  std::int64_t blockAt(std::int64_t position) const {
    return static_cast<std::int64_t>(static_cast<__uint128_t>(position) * stride % blocks());
  }

  const RaceDetector &detectorOf(std::size_t operand) const {
    return emulation.memory().detector(operand);
  }

  void runBlock(std::int64_t block, CheckLevel checkLevel) {
    emulation.runCluster(block, checkLevel, counts);
    ++ran;
    if (options.allBlocks && options.alive)
      options.alive();
  }

  void sample(std::int64_t block, CheckLevel checkLevel) {
    std::vector<std::size_t> before(arguments.size());
    for (std::size_t i = 0; i < before.size(); ++i)
      before[i] = detectorOf(i).writtenGranules();
    runBlock(block, checkLevel);
    std::size_t total = 0;
    for (std::size_t i = 0; i < before.size(); ++i) {
      const std::size_t written = detectorOf(i).writtenGranules() - before[i];
      maxWritten[i] = std::max(maxWritten[i], written);
      total += written;
    }
    sawIdleBlock |= total == 0;
    ++sampled;
  }

  void runRemainingBlocks() {
    std::vector<bool> done(blocks());
    for (std::int64_t position = 0; position < step; ++position)
      done[blockAt(position)] = true;
    for (std::int64_t block = 0; block < blocks(); ++block)
      if (!done[block] && !edges.contains(block))
        runBlock(block, CheckLevel::Bounds);
  }

  bool isOutput(int operand) const {
    return !arguments[operand].expected.empty() && !arguments[operand].isInput;
  }

  /// Whether the blocks would leave some of an output unwritten even if all were like the busiest.
  bool cannotCover(int operand) const {
    return maxWritten[operand] * emulation.memory().granuleBytes() * blocks() <
           arguments[operand].bytes;
  }

  /// Whether the output's first or last byte is neither written nor right.
  bool hasUnwrittenEnd(int operand) const {
    const Argument &output = arguments[operand];
    return std::ranges::any_of(
        std::array{std::size_t{0}, output.bytes - 1}, [&](std::size_t offset) {
          return !detectorOf(operand).wasWritten(offset / emulation.memory().granuleBytes()) &&
                 *bytesAt(output.value + offset) != output.expected[offset];
        });
  }

  bool anyOutput(const std::function<bool(int)> &holds) const {
    return std::ranges::any_of(launch.operands,
                               [&](int operand) { return isOutput(operand) && holds(operand); });
  }

  void refuseIncompleteOutputs(const std::set<int> &touched) const {
    for (const int operand : launch.operands)
      if (isOutput(operand) && !touched.contains(operand) && maxWritten[operand] > 0 &&
          cannotCover(operand) && hasUnwrittenEnd(operand))
        throw KernelFailure(
            Status::WrongResult,
            fmt::format("an end of {} was not written, and {} blocks like the {} that "
                        "ran could not cover it",
                        arguments[operand].name, blocks(), sampled));
  }

  void fillFromReference() {
    const std::size_t granule = emulation.memory().granuleBytes();
    for (const int operand : launch.operands) {
      if (!isOutput(operand))
        continue;
      const Argument &output = arguments[operand];
      for (std::size_t begin = 0; begin < output.bytes;) {
        const std::size_t end =
            std::min(output.bytes, granule * detectorOf(operand).nextWritten(begin / granule));
        std::memcpy(bytesAt(output.value + begin), &output.expected[begin], end - begin);
        begin = end + granule;
      }
    }
  }

  const Launch &launch;
  const std::vector<Argument> &arguments;
  const EmulationOptions &options;
  std::vector<EncodedTensorMap> tensorMaps;
  std::vector<void *> parameters;
  EmulatedLaunch emulation;
  std::set<std::int64_t> edges;
  std::int64_t stride;
  std::vector<std::size_t> maxWritten; ///< By one block, in granules, for each operand.
  bool sawIdleBlock = false;
  std::int64_t step = 0;
  std::int64_t sampled = 0;
  std::int64_t ran = 0;
  AccessCounts counts;
};

/// A later launch, or another block's atomic update, may depend on any block.
bool needsEveryBlock(const Kernel &kernel, DeviceProgram &program, std::size_t launch) {
  return launch + 1 < kernel.launches.size() ||
         program.kernel(kernel.launches[launch].function).hasAtomics;
}

} // namespace

KernelCheck::KernelCheck(Kernel given, int capability, EmulationOptions options)
    : kernel(std::move(given)), capability(capability), options(std::move(options)),
      wasWhollyChecked(kernel.launches.size()) {}

bool KernelCheck::isFor(const Kernel &other) const {
  return other.hostCode == kernel.hostCode && other.digest() == kernel.digest();
}

DeviceProgram &KernelCheck::freshProgram() {
  if (!loaded)
    return loaded.emplace(kernel.hostCode, capability);
  loaded->resetVariables();
  return *loaded;
}

Checked KernelCheck::run(std::vector<Argument> arguments) {
  DeviceProgram &program = freshProgram();
  Checked result;
  std::set<int> touched;
  std::int64_t sampled = 0;
  std::int64_t ran = 0;
  std::int64_t blocks = 0;
  for (std::size_t i = 0; i < kernel.launches.size(); ++i) {
    const Launch &launch = kernel.launches[i];
    LaunchCheck check(program, launch, arguments, options);
    check.run(firstSampling, needsEveryBlock(kernel, program, i), touched);
    wasWhollyChecked[i] = check.blocksSampled() == check.blocks();
    result.counts.push_back(check.accessCounts());
    sampled += check.blocksSampled();
    ran += check.blocksRun();
    blocks += check.blocks();
    touched.insert(launch.operands.begin(), launch.operands.end());
  }
  if (blocks > 0) {
    result.coverage = static_cast<double>(sampled) / static_cast<double>(blocks);
    result.blocksRun = static_cast<double>(ran) / static_cast<double>(blocks);
  }
  return result;
}

void KernelCheck::runAgain(std::vector<Argument> arguments) {
  DeviceProgram &program = freshProgram();
  std::set<int> touched;
  for (std::size_t i = 0; i < kernel.launches.size(); ++i) {
    const Launch &launch = kernel.launches[i];
    LaunchCheck check(program, launch, arguments, options);
    if (options.allBlocks || wasWhollyChecked[i] || needsEveryBlock(kernel, program, i))
      check.runWithoutRaceDetection();
    else
      check.run(laterSampling, /*mustFinish=*/false, touched);
    touched.insert(launch.operands.begin(), launch.operands.end());
  }
}

} // namespace tiletune::inline runtime_emulator
