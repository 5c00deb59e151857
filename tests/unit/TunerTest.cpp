#include "tuner/Tuner.h"

#include "results/Database.h"

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include <csignal>
#include <unistd.h>

namespace tiletune {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char *payload = R"(
func.func @scale(%x: tensor<32xf32>, %factor: f32) -> tensor<32xf32> {
  %empty = tensor.empty() : tensor<32xf32>
  %y = linalg.map ins(%x : tensor<32xf32>) outs(%empty : tensor<32xf32>) (%in: f32, %out: f32) {
    %product = arith.mulf %in, %factor : f32
    linalg.yield %product : f32
  }
  return %y : tensor<32xf32>
})";

constexpr const char *schedule = R"(
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %map = transform.structured.match ops{["linalg.map"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %map tile_sizes [${tile}] : (!op) -> (!op, !op)
    transform.yield
  }
})";

SearchSpace spaceWith(const std::string &payloadText) {
  return SearchSpace::fromText(
      R"({"payload": "p.mlir", "schedule": "s.mlir", "parameters": {"tile": [5, -1]}})",
      {{"p.mlir", payloadText}, {"s.mlir", schedule}});
}

class Library : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove(file); }

  Results results() const { return Results(file, {.workerFolder = workers}); }

  std::filesystem::path file = testing::TempDir() + "tiletune-library-" + std::to_string(getpid());
  std::filesystem::path workers = std::filesystem::path(TUNE_COMPILE).parent_path();
  Tuner tuner{{.database = file, .target = Target::Cpu, .workerFolder = workers, .jobs = 1}};
};

TEST_F(Library, ReportsThroughEventsAndLeavesTheProcessAlone) {
  std::size_t trials = 0;
  const auto onEvent = [&](const Event &event) {
    trials += std::holds_alternative<TrialEvent>(event) ? 1 : 0;
  };
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const RunReport report = tuner.tune(spaceWith(payload), {.onEvent = onEvent});
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(trials, 2U);
  EXPECT_EQ(report.summaries.at(0).statuses,
            (std::map<Status, std::size_t>{{Status::Ok, 1}, {Status::Rejected, 1}}));
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

TEST_F(Library, RunsAWinnerAndRefusesWhatWouldCrash) {
  tuner.tune(spaceWith(payload));
  const CompiledKernel kernel = results().kernel(results().best().at(0).trial.id);
  alignas(64) std::array<float, 48> x{};
  alignas(64) std::array<float, 32> y{};
  x.fill(3);
  float factor = 2;
  kernel.run({x.data(), &factor, y.data()});
  EXPECT_THAT(y, testing::Each(6.0F));
  EXPECT_THROW(kernel.run({x.data(), &factor}), InputError);
  EXPECT_THROW(kernel.run({&x[1], &factor, y.data()}), InputError);
  results().forEachTrial({.status = "rejected"}, [&](const TrialReport &report) {
    EXPECT_THROW(results().kernel(report.trial.id), InputError);
    factor = 0;
  });
  EXPECT_EQ(factor, 0);
}

TEST_F(Library, DoesNotLoadADamagedKernel) {
  tuner.tune(spaceWith(payload));
  Database(file, Database::Mode::Write).sql().exec("UPDATE kernels SET code = code || x'00'");
  EXPECT_THAT([&] { results().kernel(results().best().at(0).trial.id); },
              ThrowsMessage<InputError>(HasSubstr("no longer matches its digest")));
}

TEST_F(Library, AStopThatCameBeforeTheCallTriesNothingAndEndsWithIt) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(tuner.tune(spaceWith(payload), {.stop = stop.get_token()}).interrupted);
  EXPECT_TRUE(results().spaces().empty());
  EXPECT_FALSE(tuner.check(spaceWith(payload)).interrupted);
}

TEST_F(Library, BadTextIsAnInputErrorThatNamesItsFile) {
  EXPECT_THAT([&] { tuner.tune(spaceWith("func.func @")); },
              ThrowsMessage<InputError>(HasSubstr("p.mlir:1")));
  EXPECT_THAT([&] { tuner.tune(SearchSpace::fromText(R"({"payload": "gone.mlir"})", {})); },
              ThrowsMessage<InputError>(HasSubstr("gone.mlir")));
}

} // namespace
} // namespace tiletune
