// A CUDA winner in the caller's process, on the stand-in driver.

#include "runtime/cuda/CudaContext.h"
#include "tuner/Tuner.h"

#include <gtest/gtest.h>

#include <future>
#include <unistd.h>

namespace tiletune {
namespace {

TEST(LibraryOnStandIn, RunsAWinnerFromAThreadWithoutAContext) {
  const std::filesystem::path build = TILETUNE_BUILD;
  const std::filesystem::path folder = testing::TempDir() + "tiletune-" + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  setenv("LD_LIBRARY_PATH", (build / "tests/stand-in").c_str(), 1);
  setenv("TUNE_HOST_BUILDS", folder.c_str(), 1);
  setenv("TUNE_LOCK_DIR", folder.c_str(), 1);
  // A split sum takes two launches and a workspace.
  const Bindings problem = {
      {"D0", 1100}, {"D1", 8}, {"AXIS", 0}, {"OP", std::string("sum")}, {"T", std::string("f32")},
      {"splits", 4}};
  Tuner({.database = folder / "db", .target = Target::Cuda, .workerFolder = build / "bin"})
      .tune(SearchSpace::load(build / "share/tiletune/search-spaces/reduce.json"),
            {.budget = std::size_t{1}, .set = problem});
  Results results(folder / "db", {.workerFolder = build / "bin"});
  const CompiledKernel kernel = results.kernel(results.best().at(0).trial.id);
  ASSERT_GT(kernel.workspaceBytes(), 0U);

  const CudaContext gpu;
  // The stand-in's memory is the host's.
  const auto allocate = [&](std::size_t bytes, float value) {
    CUdeviceptr address = 0;
    check(gpu.driver.allocate(&address, bytes), "allocating");
    auto *floats = std::bit_cast<float *>(address);
    std::fill_n(floats, bytes / sizeof(float), value);
    return floats;
  };
  float *input = allocate(kernel.operands().at(0).bytes(), 0.5F);
  float *sums = allocate(kernel.operands().at(1).bytes(), 0);
  float *workspace = allocate(kernel.workspaceBytes(), 0);
  std::async(std::launch::async, [&] { kernel.run({input, sums}, workspace, gpu.stream); }).get();
  check(gpu.driver.synchronize(gpu.stream), "waiting");
  EXPECT_EQ(std::vector(sums, sums + 8), std::vector(8, 550.0F));
  std::filesystem::remove_all(folder);
}

} // namespace
} // namespace tiletune
