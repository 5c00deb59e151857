#include "core/TargetTable.h"

#include "core/Error.h"
#include "core/Text.h"

#include <algorithm>
#include <charconv>

namespace tiletune::inline core {
namespace {

constexpr auto targets = std::to_array<TargetInfo>({
    {Target::Cpu, "cpu", false, "", "", "s", "memcpy"},
    {Target::Cuda, "cuda", true, "sm_", "sm_90", "ptx", "cuMemcpyDtoD"},
});

constexpr std::int64_t kibibyte = 1024;
constexpr const char *hopper = "sm_90a";

constexpr auto gpus = std::to_array<GpuInfo>({
    {50, 64 * kibibyte, 48 * kibibyte, 2048, 8, 256, 256},
    {70, 96 * kibibyte, 96 * kibibyte, 2048, 64, 128, 1024},
    {75, 64 * kibibyte, 64 * kibibyte, 1024, 4, 128, 1024},
    {80, 164 * kibibyte, 163 * kibibyte, 2048, 64, 128, 2048},
    {86, 100 * kibibyte, 99 * kibibyte, 1536, 4, 256, 1024},
    {87, 164 * kibibyte, 163 * kibibyte, 1536, 4, 256, 1024},
    {88, 100 * kibibyte, 99 * kibibyte, 1536, 4, 256, 1024},
    {90, 228 * kibibyte, 227 * kibibyte, 2048, 128, 256, 4096},
    {110, 228 * kibibyte, 227 * kibibyte, 1536, 4, 256, 1024},
    {120, 100 * kibibyte, 99 * kibibyte, 1536, 4, 256, 1024},
});

} // namespace

std::span<const TargetInfo> allTargets() { return targets; }

const TargetInfo &infoOf(Target target) { return targets.at(static_cast<std::size_t>(target)); }

std::string_view nameOf(Target target) { return infoOf(target).name; }

Target parseTarget(std::string_view name) {
  const auto *found = std::ranges::find(targets, name, &TargetInfo::name);
  if (found == targets.end())
    throw InputError("there is no target '" + abbreviate(name, 40) + "'");
  return found->target;
}

Target targetOfArch(std::string_view arch) {
  const auto *found = std::ranges::find_if(targets, [&](const TargetInfo &info) {
    return info.isGpu && arch.starts_with(info.archPrefix);
  });
  return found == targets.end() ? Target::Cpu : found->target;
}

double GpuInfo::operationsPerCycle(ElementType type) const {
  if (sizeOf(type) <= 2)
    return (sizeOf(type) == 1 ? 2.0 : 1.0) * f16PerCycle;
  return type == ElementType::F64 ? f64PerCycle : f32PerCycle;
}

GpuInfo gpuInfoOf(std::string_view arch) {
  const std::string_view number = arch.substr(infoOf(targetOfArch(arch)).archPrefix.size());
  int capability = 0;
  std::from_chars(number.data(), number.data() + number.size(), capability);
  const auto *next = std::ranges::upper_bound(gpus, capability, {}, &GpuInfo::capability);
  if (number == arch || next == gpus.begin())
    throw InputError("tiletune does not know the architecture '" + abbreviate(arch, 40) + "'");
  GpuInfo info = *std::prev(next);
  info.capability = capability;
  info.hasWgmma = arch == hopper;
  return info;
}

std::string archOfCapability(int capability) {
  return capability == 90 ? hopper : "sm_" + std::to_string(capability);
}

Bindings limitsOf(const Machine &machine) {
  const TargetInfo &target = infoOf(machine.target);
  if (!target.isGpu)
    return {};
  const GpuInfo gpu = gpuInfoOf(machine.arch.empty() ? target.defaultArch : machine.arch);
  return {{"compute_capability", std::int64_t{gpu.capability}},
          {"warp_size", gpu.warpSize},
          {"max_threads_per_block", gpu.maxThreadsPerBlock},
          {"max_threads_per_sm", gpu.maxThreadsPerSm},
          {"max_shared_bytes_per_block", gpu.maxSharedBytesPerBlock},
          {"shared_bytes_per_sm", gpu.sharedBytesPerSm},
          {"registers_per_sm", gpu.registersPerSm},
          {"has_wgmma", gpu.hasWgmma}};
}

} // namespace tiletune::inline core
