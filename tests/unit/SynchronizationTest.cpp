// Plants faults of synchronization in the PTX of our Hopper kernels, and requires the emulator to
// name each. No result is compared.

#include "core/process/Worker.h"
#include "runtime/emulator/EmulatedDevice.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>

namespace tiletune {
namespace {

using namespace std::chrono_literals;

std::string withSchedule(std::string_view payload, std::string_view op) {
  return fmt::format(R"({}
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
    %group = transform.tiletune.fuse %root : (!transform.any_op) -> !transform.any_op
    transform.tiletune.gpu.{} : !transform.any_op
    transform.yield
  }}
}})",
                     payload, op);
}

/// A cluster of two blocks computes two tiles each, in four steps through two stages.
std::string matmul() {
  return withSchedule(R"(
func.func @f(%a: tensor<512x256xf16>, %b: tensor<256x256xf16>, %c: tensor<512x256xf32>) -> tensor<512x256xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<512x256xf16>, tensor<256x256xf16>)
    outs(%c : tensor<512x256xf32>) -> tensor<512x256xf32>
  return %r : tensor<512x256xf32>
})",
                      R"(contract %group {tile_sizes = [128, 256, 64], warp_tile_sizes = [16, 32],
  stages = 2, main_loop = "tma", epilogue = "tma", cluster_size = 2, persistent_blocks = 2})");
}

/// One block goes through five tiles of keys in two stages.
std::string attention() {
  return withSchedule(R"(
func.func @f(%q: tensor<128x64xf16>, %k: tensor<320x64xf16>, %v: tensor<320x64xf16>) -> tensor<128x64xf16> {
  %zeroScores = arith.constant dense<0.0> : tensor<128x320xf32>
  %zeroSums = arith.constant dense<0.0> : tensor<128x64xf32>
  %scores = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%q, %k : tensor<128x64xf16>, tensor<320x64xf16>) outs(%zeroScores : tensor<128x320xf32>) -> tensor<128x320xf32>
  %empty = tensor.empty() : tensor<128x320xf32>
  %weights = linalg.softmax dimension(1) ins(%scores : tensor<128x320xf32>)
    outs(%empty : tensor<128x320xf32>) -> tensor<128x320xf32>
  %sums = linalg.matmul ins(%weights, %v : tensor<128x320xf32>, tensor<320x64xf16>)
    outs(%zeroSums : tensor<128x64xf32>) -> tensor<128x64xf32>
  %r = arith.truncf %sums : tensor<128x64xf32> to tensor<128x64xf16>
  return %r : tensor<128x64xf16>
})",
                      R"(attention %group {queries = 128, keys = 64, main_loop = "tma"})");
}

Compiled compile(const std::string &text) {
  const Compile request{.sources = {{"kernel.mlir", text}},
                        .machine = {Target::Cuda, "sm_90a"},
                        .keepsPtx = true,
                        .assemble = false};
  const Reply reply =
      Worker({TUNE_COMPILE, "--worker"}).call(request, {120s}, [](const Message &) {});
  return std::get<Compiled>(std::get<Message>(reply));
}

constexpr int everywhere = -1;

/// In the `nth` line that has `line`, `from` becomes `to`. Without a `from`, the line goes.
struct PlantedFault {
  const char *name;
  const char *finding;
  const char *line;
  int nth = 0;
  const char *from = nullptr;
  const char *to = "";
};

std::string plant(std::string ptx, const PlantedFault &fault) {
  int found = 0;
  for (std::size_t at = 0; (at = ptx.find(fault.line, at)) != std::string::npos;
       at = ptx.find('\n', at)) {
    if (found++ != fault.nth && fault.nth != everywhere)
      continue;
    at = ptx.rfind('\n', at) + 1;
    if (fault.from)
      ptx.replace(ptx.find(fault.from, at), std::strlen(fault.from), fault.to);
    else
      ptx.erase(at, ptx.find('\n', at) - at);
  }
  EXPECT_GT(found, std::max(0, fault.nth)) << fault.name;
  return ptx;
}

/// Empty if the kernel runs to its end.
std::string findingOf(const Compiled &compiled, const std::string &ptx) {
  const std::unique_ptr<Device> device = openEmulatedDevice("sm_90a", /*allBlocks=*/true);
  std::vector<std::unique_ptr<Memory>> buffers;
  std::vector<Argument> arguments;
  for (const Operand &operand : compiled.signature.operands) {
    Memory &buffer = *buffers.emplace_back(device->allocate(operand.bytes()));
    // A race that writes a byte's own value to it is none, so the data varies. All of it is small.
    std::vector<std::byte> bytes(operand.bytes());
    for (std::size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = std::byte(0x20 + (((i * i) / 7) % 23));
    buffer.write(0, bytes);
    arguments.push_back({buffer.address(), operand.bytes(), false, "an operand"});
  }
  arguments.emplace_back();
  Kernel kernel = compiled.kernel;
  kernel.hostCode = ptx;
  try {
    device->load(kernel, arguments)->run();
    return "";
  } catch (const KernelFailure &failure) {
    EXPECT_EQ(failure.status, Status::WrongResult) << failure.what();
    return failure.what();
  }
}

void expectFindings(const std::string &source, std::initializer_list<PlantedFault> faults) {
  const Compiled compiled = compile(source);
  const std::string &ptx = compiled.kernel.hostCode;
  ASSERT_EQ(findingOf(compiled, ptx), "");
  for (const PlantedFault &fault : faults)
    EXPECT_THAT(findingOf(compiled, plant(ptx, fault)), testing::ContainsRegex(fault.finding))
        << fault.name;
}

TEST(Synchronization, FaultsOfAMatmulsStartAndEndAreFound) {
  expectFindings(matmul(),
                 {{"an mbarrier is not initialized", "not initialized", "mbarrier.init", 2},
                  {"no fence after the initialization", "initialization", "fence.mbarrier_init"},
                  {"no first cluster barrier", "initializ", "arrive.relaxed"},
                  {"no wait at the first cluster barrier", "initializ", "arrive.relaxed", 0,
                   "barrier.cluster.wait.aligned;"},
                  {"no last cluster barrier", "may end while", "barrier.cluster.arrive;"},
                  {"no wait at the last cluster barrier", "may end while",
                   "barrier.cluster.arrive;", 0, "barrier.cluster.wait;"},
                  {"no wait for the last store", "may end while a TMA store", "wait_group.read 0"},
                  {"the consumers take too many registers", "more registers", "setmaxnreg.inc", 0,
                   "232", "240"},
                  {"the producer keeps its registers", "more registers", "setmaxnreg.dec"}});
}

TEST(Synchronization, FaultsOfAMatmulsRingAreFound) {
  expectFindings(
      matmul(),
      {{"no wait for a free stage", "race|more threads arrive", "try_wait", 0},
       {"no wait for the loads", "race|more threads arrive", "try_wait", 1},
       {"a full stage awaits two arrivals", "deadlock", "mbarrier.init", 0, ", 1;", ", 2;"},
       {"a free stage awaits too many arrivals", "deadlock", "mbarrier.init", 1, ", 4;", ", 5;"},
       {"a free stage awaits too few arrivals", "race|deadlock", "mbarrier.init", 1, ", 4;",
        ", 3;"},
       {"a free stage awaits one block's arrivals", "race|deadlock", "mbarrier.init", 3, ", 4;",
        ", 2;"},
       {"too many bytes are expected", "deadlock", "expect_tx", 0, "49152", "49168"},
       {"too few bytes are expected", "race|deadlock|more threads", "expect_tx", 0, "49152",
        "32768"},
       {"the producer does not arrive", "deadlock", "expect_tx"},
       {"a load is missing", "deadlock", "multicast", 1},
       {"a load reaches one block", "deadlock", "multicast", 0, ".multicast::cluster"},
       {"a stage is released early", "race.*a wgmma reads", "wgmma.wait_group.sync.aligned 1", 0,
        "aligned 1", "aligned 2"},
       {"no wait for the previous products", "race.*a wgmma reads",
        "wgmma.wait_group.sync.aligned 1"},
       {"the products are not committed", "race.*a wgmma reads", "wgmma.commit_group"},
       {"no wait for the last products", "before a wgmma.wait_group",
        "wgmma.wait_group.sync.aligned 0"},
       {"no fence before the products", "wgmma.fence", "wgmma.fence"},
       {"no release in the loop", "deadlock", "mapa", 0},
       {"no release after the loop", "deadlock", "mapa", 1},
       {"a release reaches one block", "deadlock", "mapa", 0, ", 2;", ", 1;"}});
}

TEST(Synchronization, FaultsOfAMatmulsEpilogueAreFound) {
  expectFindings(
      matmul(),
      {{"no proxy fence", "no fence.proxy.async", "fence.proxy.async", 3},
       {"no barrier before a store", "race: a TMA store reads|race.*a TMA store reads", "bar.sync",
        1},
       {"no barrier before a panel is refilled", "race.*a TMA store reads", "bar.sync", 4},
       {"no wait before a panel is refilled", "race.*a TMA store reads", "wait_group.read 1", 2},
       {"a wait leaves two stores running", "race.*a TMA store reads", "wait_group.read 1",
        everywhere, "read 1", "read 2"},
       {"the stores are not committed", "race.*a TMA store reads", "bulk.commit_group", everywhere},
       {"a barrier awaits too many threads", "divergent barrier|deadlock", "bar.sync", 0, "128",
        "256"},
       {"a barrier awaits half the warpgroup", "race|divergent barrier", "bar.sync", everywhere,
        "128", "64"}});
}

TEST(Synchronization, FaultsOfAttentionAreFound) {
  expectFindings(attention(),
                 {{"no barrier after the initialization", "initialization", "bar.sync"},
                  {"no wait for the queries", "race", "try_wait", 3},
                  {"no wait for the first keys", "race", "try_wait", 4},
                  {"no wait for the values", "race", "try_wait", 5},
                  {"no wait for the keys", "race", "try_wait", 6},
                  {"no wait for the last values", "race", "try_wait", 8},
                  {"the scores are read early", "before a wgmma.wait_group",
                   "wgmma.wait_group.sync.aligned 1", 0, "aligned 1", "aligned 2"},
                  {"the output is scaled early", "before a wgmma.wait_group",
                   "wgmma.wait_group.sync.aligned 0", 1}});
}

} // namespace
} // namespace tiletune
