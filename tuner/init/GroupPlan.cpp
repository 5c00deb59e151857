#include "tuner/init/GroupPlan.h"

#include "core/TargetTable.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_init {
namespace {

using Sizes = std::vector<std::int64_t>;

class Planner {
public:
  Planner(const FusionGroup &group, std::string prefix, bool hasFixedSizes)
      : group(group), prefix(std::move(prefix)), hasFixedSizes(hasFixedSizes) {}

  GroupPlan onCpu() {
    if (group.rule == FusionRule::Attention) {
      plan.op = "cpu.attention";
      tuneAttribute("vectors", {0, 1, 2}, 0);
      tuneAttribute("keys", {32, 64, 128, 256}, 64, group.sizes[2]);
    } else if (group.rule == FusionRule::Contraction) {
      planCpuContraction();
    } else {
      planCpuRows();
    }
    return plan;
  }

  GroupPlan onGpu() {
    if (group.rule == FusionRule::Attention) {
      planGpuAttention();
    } else if (group.rule == FusionRule::Contraction) {
      planGpuContraction();
    } else {
      planGpuRows();
    }
    return plan;
  }

private:
  /// Returns its place in the schedule. Of the values that cover `extent`, only the first is kept.
  /// `withTma` is the default where the main loop uses TMA; 0 for the usual one.
  std::string addParameter(const std::string &name, Sizes values, std::int64_t usual,
                           std::int64_t extent = INT64_MAX, std::int64_t withTma = 0) {
    const auto covering =
        std::ranges::find_if(values, [&](std::int64_t value) { return value >= extent; });
    if (hasFixedSizes && covering != values.end()) {
      usual = std::min(usual, *covering);
      withTma = std::min(withTma, *covering);
      values.erase(covering + 1, values.end());
    }
    plan.parameters.push_back({prefix + name, fmt::format("[{}]", fmt::join(values, ", ")),
                               group.suitsWgmma && withTma != 0 && withTma != usual
                                   ? fmt::format(R"("{} if has_wgmma else {}")", withTma, usual)
                                   : std::to_string(usual)});
    return "${" + prefix + name + "}";
  }

  void tuneAttribute(const std::string &name, Sizes values, std::int64_t usual,
                     std::int64_t extent = INT64_MAX, std::int64_t withTma = 0) {
    plan.attributes.push_back(name + " = " +
                              addParameter(name, std::move(values), usual, extent, withTma));
  }

  /// A parameter that has `off` as its only value without wgmma, and in the main loop without TMA.
  void addTmaParameter(const std::string &name, const std::string &off, const std::string &others,
                       const std::string &usual) {
    plan.parameters.push_back({prefix + name,
                               fmt::format(R"("[{0}, {1}] if has_wgmma else [{0}]")", off, others),
                               fmt::format(R"("{} if has_wgmma else {}")", usual, off)});
    if (name != "tma")
      plan.constraints.push_back(fmt::format("{0}tma or {0}{1} == {2}", prefix, name, off));
  }

  /// An attribute that is "tma" where the parameter `flag` is set.
  void chooseTma(const char *attribute, const char *flag, const char *otherwise) {
    addTmaParameter(flag, "False", "True", "True");
    plan.attributes.push_back(
        fmt::format(R"({} = "${{'tma' if {}{} else '{}'}}")", attribute, prefix, flag, otherwise));
  }

  void tuneTmaAttribute(const std::string &name, const std::string &off, const std::string &others,
                        const std::string &usual) {
    addTmaParameter(name, off, others, usual);
    plan.attributes.push_back(fmt::format("{0} = ${{{1}{0}}}", name, prefix));
  }

  /// In `text`, {0} stands for the prefix and {1} for the bytes of a factor.
  void constrain(const std::string &text) {
    plan.constraints.push_back(fmt::format(fmt::runtime(text), prefix, group.elementBits / 8));
  }

  /// A tile of fewer rows is too small for wgmma.
  std::int64_t atLeastAWarpgroup(std::int64_t rows) const {
    return group.suitsWgmma ? std::max<std::int64_t>(rows, 64) : rows;
  }

  void planGpuAttention() {
    plan.op = "gpu.attention";
    tuneAttribute("queries", {16, 32, 64, 128}, group.sizes[3] <= 128 ? 64 : 32,
                  atLeastAWarpgroup(group.sizes[1]), 128);
    tuneAttribute("keys", {16, 32, 64, 128},
                  group.hasHalfFactors && group.sizes[3] <= 128 ? 64 : 32, group.sizes[2], 128);
    if (!group.suitsWgmma)
      return;
    chooseTma("main_loop", "tma", "plain");
    tuneTmaAttribute("stages", "2", "3", "2");
    constrain("not {0}tma or {0}queries >= 64");
  }

  void planCpuRows() {
    plan.op = "cpu.rows";
    tuneAttribute("vectors", {1, 2, 4, 8}, group.canSplit && !group.acrossRows ? 2 : 4);
    if (!group.acrossRows)
      tuneAttribute("streams", {1, 2, 4, 8}, group.canSplit ? 4 : 1, group.sizes[0]);
    if (!group.acrossRows || !group.reduces)
      tuneAttribute("prefetch_bytes", {0, 512, 2048}, 2048);
    if (group.canSplit && (group.acrossRows || group.sizes[0] < 64))
      tuneAttribute("splits", {0, 1, 4, 16}, 0);
  }

  /// With few rows, the weights of a layer are better read in place than packed in each run.
  void planCpuContraction() {
    plan.op = "cpu.gemm";
    const std::int64_t m = group.sizes[1];
    const std::int64_t n = group.sizes[2];
    const std::int64_t k = group.sizes[3];
    const bool swaps = group.isContiguousInK && !group.hasConstantRight && m <= 256 && m <= n;
    const bool isPackedOnce = group.sizes[0] * (swaps ? m : n) * k <= (1 << 20);
    const std::string tileM =
        addParameter("tile_m", {48, 96, 192, 384, 1024}, isPackedOnce ? 192 : 384, std::max(m, n));
    const std::string tileN =
        addParameter("tile_n", {64, 128, 256, 512}, k <= 256 ? 256 : 128, std::max(m, n));
    const std::string tileK = addParameter("tile_k", {128, 256, 512, 1024}, 1024, k);
    plan.attributes.push_back(fmt::format("tile_sizes = [{}, {}, {}]", tileM, tileN, tileK));
    tuneAttribute("vectors", {0, 2, 3}, 0);
    plan.parameters.push_back({prefix + "swap", "[false, true]", swaps ? "true" : "false"});
    plan.attributes.push_back("swap = ${" + prefix + "swap}");
  }

  void planGpuRows() {
    plan.op = "gpu.rows";
    tuneAttribute("total_num_threads", {64, 128, 256, 512}, 256);
    tuneAttribute("desired_bit_alignment", {32, 64, 128}, 128);
    if (!group.acrossRows)
      tuneAttribute("elements_per_thread", {4, 8, 16, 32, 64}, 16, group.sizes[1]);
    if (group.canSplit)
      tuneAttribute("splits", {0, 1, 4, 16, 64}, 0);
  }

  /// The default uses large tiles if they give enough blocks to fill a GPU.
  void planGpuContraction() {
    plan.op = "gpu.contract";
    const std::int64_t m = group.sizes[1];
    const std::int64_t n = group.sizes[2];
    const std::int64_t k = group.sizes[3];
    const bool isLarge =
        group.sizes[0] * m * n >= (1 << 21) && std::min(m, n) >= 128 && group.elementBits < 64;
    const bool hasBytes = group.suitsWgmma && group.elementBits == 8;
    // Sums of bytes may need a second set of accumulators.
    const std::int64_t wideTile = hasBytes ? 128 : 256;
    const bool isHuge = isLarge && group.sizes[0] * m * n >= (1 << 22);
    const std::string tileM =
        addParameter("tile_m", {16, 32, 64, 128, 256}, isLarge ? 128 : 64, atLeastAWarpgroup(m));
    const std::string tileN =
        addParameter("tile_n", {32, 64, 128, 256}, isLarge ? 128 : 64, n, isHuge ? wideTile : 0);
    const Sizes byteDepths = hasBytes ? Sizes{8, 16, 32, 64, 128} : Sizes{8, 16, 32};
    const Sizes depths = group.hasHalfFactors ? Sizes{16, 32, 64, 128} : byteDepths;
    const std::string tileK =
        addParameter("tile_k", depths, group.hasHalfFactors ? 32 : 16,
                     hasBytes ? std::max<std::int64_t>(k, 32) : k, 1024 / group.elementBits);
    plan.attributes.push_back(fmt::format("tile_sizes = [{}, {}, {}]", tileM, tileN, tileK));
    const std::string warpM =
        addParameter("warp_m", {16, 32, 64}, isLarge && group.hasHalfFactors ? 64 : 32, m, 16);
    const std::string warpN = addParameter("warp_n", {32, 64}, isLarge ? 64 : 32, n, 32);
    plan.attributes.push_back(fmt::format("warp_tile_sizes = [{}, {}]", warpM, warpN));
    tuneAttribute("stages", group.suitsWgmma ? Sizes{1, 2, 3, 4, 6} : Sizes{1, 2, 3, 4}, 3,
                  INT64_MAX, 4);
    if (k >= 512 && (!hasFixedSizes || group.sizes[0] * m * n < (1 << 21)))
      tuneAttribute("splits", {1, 2, 4, 8, 16}, 1, (k / 256) + 1);
    if (group.suitsWgmma)
      planTmaContraction(isHuge);
    const std::string unlessTma = group.suitsWgmma ? "{0}tma or " : "";
    constrain("{0}warp_m <= {0}tile_m and {0}warp_n <= {0}tile_n");
    constrain(unlessTma + "{0}tile_m // {0}warp_m * ({0}tile_n // {0}warp_n) <= 16 and {0}tile_m * "
                          "{0}tile_n <= 32768");
    constrain(unlessTma + "{0}stages * ({0}tile_m + {0}tile_n) * {0}tile_k * {1} <= 200 * 1024");
  }

  /// A warp has all the columns of the tile there, so warp_n has no effect.
  void planTmaContraction(bool isHuge) {
    chooseTma("main_loop", "tma", "cp.async");
    chooseTma("epilogue", "tma_store", "direct");
    if (group.sizes[1] > 128 || !hasFixedSizes)
      tuneTmaAttribute("cluster_size", "1", "2", isHuge && group.sizes[1] >= 1024 ? "2" : "1");
    if (group.sizes[0] * group.sizes[1] * group.sizes[2] >= (1 << 20) || !hasFixedSizes)
      tuneTmaAttribute("persistent_blocks", "0", "114, 132", isHuge ? "132" : "0");
    if (isHuge)
      tuneTmaAttribute("group_m", "1", "8, 16", "8");
    constrain(
        "not {0}tma or {0}warp_m <= 32 and {0}warp_n == 32 and {0}tile_m // {0}warp_m in [4, 8]");
    constrain("not {0}tma or {0}warp_m * {0}tile_n <= 2048 * {1} and {0}tile_k * {1} >= 32 and "
              "{0}stages >= 2");
    constrain("not {0}tma or {0}stages * ({0}tile_m + {0}tile_n) * {0}tile_k * {1} + 32768 * "
              "{0}tma_store <= 224 * 1024");
    constrain("{0}tma or {0}stages <= 4 and ({1} > 1 or {0}tile_k <= 32)");
  }

  const FusionGroup &group;
  std::string prefix;
  bool hasFixedSizes;
  GroupPlan plan;
};

} // namespace

GroupPlan planGroup(const FusionGroup &group, Target target, const std::string &prefix,
                    bool hasFixedSizes) {
  Planner planner(group, prefix, hasFixedSizes);
  return infoOf(target).isGpu ? planner.onGpu() : planner.onCpu();
}

} // namespace tiletune::inline tuner_init
