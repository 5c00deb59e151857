#include "tuner/workers/CompilePool.h"

#include "core/Error.h"

#include <atomic>
#include <future>

namespace tiletune {

using namespace std::chrono_literals;

Reply CompilePool::call(std::unique_ptr<Worker> &worker, const Message &request,
                        Seconds limit) const {
  for (int attempt = 1;; ++attempt) {
    const bool fresh = !worker;
    if (fresh)
      worker = std::make_unique<Worker>(command);
    Reply reply = worker->call(request, {limit});
    const auto *end = std::get_if<WorkerEnd>(&reply);
    if (!end)
      return reply;
    worker.reset();
    if (end->isOwnFault(fresh, attempt))
      return reply;
  }
}

Toolchain CompilePool::describe(Target target) {
  const Reply reply = call(workers.at(0), DescribeToolchain{target}, 120s);
  if (const auto *end = std::get_if<WorkerEnd>(&reply))
    throw EnvironmentError("tune-compile " + end->description);
  return std::get<Toolchain>(std::get<Message>(reply));
}

std::vector<std::variant<Compiled, CompileFailure>>
CompilePool::compile(std::size_t count, const std::function<Compile(std::size_t)> &request) {
  std::vector<std::variant<Compiled, CompileFailure>> results(count);
  std::atomic<std::size_t> next = 0;
  const auto serve = [&](std::unique_ptr<Worker> &worker) {
    for (std::size_t i = next++; i < count; i = next++) {
      Reply reply = call(worker, request(i), timeout);
      if (const auto *end = std::get_if<WorkerEnd>(&reply)) {
        const Failure failure = end->toFailure();
        results[i] = CompileFailure{
            failure.status, failure.stage, {{.message = "the compiler " + failure.reason}}};
      } else if (auto *compiled = std::get_if<Compiled>(&std::get<Message>(reply))) {
        results[i] = std::move(*compiled);
      } else {
        results[i] = std::get<CompileFailure>(std::get<Message>(reply));
      }
    }
  };
  std::vector<std::future<void>> threads;
  threads.reserve(workers.size());
  for (std::size_t i = 0; i < std::min(count, workers.size()); ++i)
    threads.push_back(std::async(std::launch::async, serve, std::ref(workers[i])));
  for (std::future<void> &thread : threads)
    thread.get();
  return results;
}

} // namespace tiletune
