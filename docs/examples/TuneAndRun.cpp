// tune-and-run DATABASE: tunes a payload that is held in a string, cancels that from another
// thread, tunes again, and runs the winner in this process.

#include "tuner/Tuner.h"

#include <algorithm>
#include <iostream>
#include <numeric>
#include <semaphore>
#include <thread>

namespace {

constexpr const char *payload = R"(
func.func @add(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>, %c: tensor<64x64xf32>)
    -> tensor<64x64xf32> {
  %sum = linalg.add ins(%a, %b : tensor<64x64xf32>, tensor<64x64xf32>)
                    outs(%c : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %sum : tensor<64x64xf32>
})";

constexpr const char *schedule = R"(
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %add = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %add tile_sizes [0, ${tile}]
        : (!op) -> (!op, !op)
    transform.yield
  }
})";

constexpr const char *spaceFile = R"json({
  "name": "add", "payload": "add.mlir", "schedule": "tile.mlir",
  "parameters": {"tile": "range(1, 65)"}
})json";

/// Another thread asks for a stop as soon as the first trial has ended.
tiletune::RunReport tuneAndCancel(const tiletune::Tuner &tuner,
                                  const tiletune::SearchSpace &space) {
  std::stop_source stop;
  std::counting_semaphore<> trialEnded(0);
  const std::jthread canceller([&] {
    static_cast<void>(trialEnded.try_acquire_for(std::chrono::seconds(30)));
    stop.request_stop();
  });
  const auto onEvent = [&](const tiletune::Event &event) {
    if (std::holds_alternative<tiletune::TrialEvent>(event))
      trialEnded.release();
  };
  return tuner.tune(space, {.onEvent = onEvent, .stop = stop.get_token()});
}

struct alignas(64) Matrix : std::array<float, std::size_t{64} * 64> {};

bool addsCorrectly(const tiletune::CompiledKernel &kernel) {
  Matrix a{};
  Matrix b{};
  Matrix c{};
  std::iota(a.begin(), a.end(), 0.0F);
  b.fill(0.5F);
  kernel.run({a.data(), b.data(), c.data()});
  return std::ranges::equal(a, c, [](float input, float sum) { return sum == input + 0.5F; });
}

} // namespace

int main(int argc, char **argv) {
  return tiletune::reportingErrors("tune-and-run", [&] {
    if (argc != 2)
      throw tiletune::InputError("usage: tune-and-run DATABASE");
    const tiletune::Tuner tuner({.database = argv[1], .target = tiletune::Target::Cpu});
    const tiletune::SearchSpace space = tiletune::SearchSpace::fromText(
        spaceFile, {{"add.mlir", payload}, {"tile.mlir", schedule}});

    const bool cancelled = tuneAndCancel(tuner, space).interrupted;
    std::cout << (cancelled ? "cancelled" : "finished") << " the first run\n";

    // The trials of the first run count towards this budget.
    const tiletune::Summary summary =
        tuner.tune(space, {.budget = std::size_t{12}}).summaries.at(0);
    if (!summary.best)
      return 1;
    std::cout << summary.tried << " trials, " << summary.reused
              << " from the first run; the best is " << describe(summary.best->trial.config)
              << "\n";

    const bool right = addsCorrectly(tiletune::Results(argv[1]).kernel(summary.best->trial.id));
    std::cout << "the winner's sums are " << (right ? "right" : "wrong") << "\n";
    return right ? 0 : 1;
  });
}
