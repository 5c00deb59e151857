#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace tiletune::inline runtime_host {

/// Threads that outlive kernels, so that starting them is never timed. They spin briefly between
/// loops, and sleep when no more come. A loop does not wait for a thread that has not joined it, so
/// on a busy machine the threads that are running do all of its work.
class ThreadPool {
public:
  using Body = void (*)(void *context, std::int64_t begin, std::int64_t end);

  /// `size` counts the calling thread, which takes part in each loop. Throws EnvironmentError.
  explicit ThreadPool(int size);
  ThreadPool(const ThreadPool &) = delete;
  ThreadPool &operator=(const ThreadPool &) = delete;
  ~ThreadPool();

  int size() const { return static_cast<int>(threads.size()) + 1; }
  /// Runs `body` over [0, count), in ranges that are not empty, and returns when all are done.
  void run(std::int64_t count, Body body, void *context);
  /// Returns once every thread is awake and spinning.
  void wake();

  template <typename Function>
  void forEach(std::int64_t count, Function function) {
    const Body body = [](void *context, std::int64_t begin, std::int64_t end) {
      (*static_cast<Function *>(context))(begin, end);
    };
    run(count, body, &function);
  }

private:
  struct Loop {
    std::int64_t count = 0;
    std::int64_t grain = 1;
    Body body = nullptr;
    void *context = nullptr;
  };

  void open(const Loop &next);
  void close();
  void stop();
  void runChunks();
  void workerLoop();

  Loop loop;
  alignas(64) std::atomic<std::int64_t> nextChunk = 0;
  alignas(64) std::atomic<int> generation = 0;
  std::atomic<bool> isOpen = false; ///< Whether a thread may join `loop`.
  std::atomic<bool> isStopping = false;
  alignas(64) std::atomic<int> inside = 0; ///< The threads that may be using `loop`.
  std::atomic<int> joined = 0;             ///< How many have seen `generation`.
  std::vector<std::jthread> threads;
};

} // namespace tiletune::inline runtime_host
