// Tests that need a real GPU. They travel in the bundle, so they need nothing beside it.

#include "core/process/Process.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <unistd.h>

namespace tiletune {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using nlohmann::json;

/// Adds 1 to each of 1024 elements. The default configuration is right; the others are faults.
constexpr const char *faultyPayload = R"(
func.func @add(%in: memref<1024xf32>, %out: memref<1024xf32>) {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %stride = arith.constant ${2**36 if fault == 'stray' else 1} : index
  %turns = arith.constant ${2**50 if fault == 'hang' else 1} : index
  scf.forall (%i) in (${1023 if fault == 'short' else 1024}) {
    %at = arith.muli %i, %stride : index
    %x = memref.load %in[%i] : memref<1024xf32>
    %sum = scf.for %turn = %c0 to %turns step %c1 iter_args(%y = %x) -> f32 {
      %next = arith.addf %y, %one : f32
      scf.yield %next : f32
    }
    memref.store %sum, %out[%at] : memref<1024xf32>
  }
  return
})";

class Gpu : public testing::Test {
protected:
  void SetUp() override {
    static const ProcessResult doctor = tune({"doctor", "--target", "cuda"});
    if (!doctor.status.succeeded() && !environmentVariable("TILETUNE_REQUIRE_GPU"))
      GTEST_SKIP() << "no GPU";
    ASSERT_TRUE(doctor.status.succeeded()) << doctor.output;
    fs::create_directories(folder);
  }

  void TearDown() override { fs::remove_all(folder); }

  ProcessResult tune(std::vector<std::string> words) const {
    words.insert(words.begin(), programFolder() / "tune");
    words.insert(words.end(), {"--json", "--db", folder / "tune.db"});
    return runCommand(words, 120s);
  }

  /// Tunes, and returns the trials.
  json trialsOf(std::vector<std::string> words) const {
    words.insert(words.end(), {"--target", "cuda"});
    const ProcessResult result = tune(words);
    EXPECT_TRUE(result.status.succeeded()) << result.errors;
    return json::parse(tune({"trials"}).output);
  }

  fs::path folder = fs::temp_directory_path() / fmt::format("tiletune-gpu-test-{}", getpid());
};

TEST_F(Gpu, CopiesOfEveryWidthPass) {
  const json trials = trialsOf({"--space", "copy3d.json", "--set", "D0=3", "--set", "D1=8", "--set",
                                "T=i8", "--set", "tile_1=8", "--set", "tile_2=64", "--set",
                                "total_num_threads=32", "--budget", "10"});
  EXPECT_GE(trials.size(), 4U);
  for (const json &trial : trials)
    EXPECT_EQ(trial["status"], "ok") << trial;
}

TEST_F(Gpu, NamesTheLimitOfAnOversizedBlock) {
  tune({"--space", "copy3d.json", "--target", "cuda", "--set", "D0=2", "--set", "tile_1=32",
        "--set", "tile_2=512", "--set", "total_num_threads=2048", "--set",
        "desired_bit_alignment=128"});
  const json trial = json::parse(tune({"trials"}).output).at(0);
  EXPECT_EQ(trial["status"], "over_limit");
  EXPECT_NE(trial["reason"].get<std::string>().find("1024"), std::string::npos) << trial;
}

TEST_F(Gpu, OutlivesFaultyKernels) {
  std::ofstream(folder / "add.mlir") << faultyPayload;
  std::ofstream(folder / "add.json") << R"({"payload": "add.mlir", "default": {"fault": "none"},
    "parameters": {"fault": ["none", "stray", "hang", "short"]}})";
  std::map<std::string, std::string> statuses;
  for (const json &trial : trialsOf({"--space", folder / "add.json", "--strategy", "exhaustive",
                                     "--timeout", "5", "--budget", "4"}))
    statuses[trial["config"]["fault"]] = trial["status"];
  EXPECT_EQ(
      statuses,
      (std::map<std::string, std::string>{
          {"none", "ok"}, {"stray", "crashed"}, {"hang", "timed_out"}, {"short", "wrong_result"}}));
}

} // namespace
} // namespace tiletune
