#pragma once

#include <exception>
#include <stop_token>
#include <vector>

namespace tiletune::inline core {

/// Unwinds to whoever can still report the results so far.
class Interrupted : public std::exception {
public:
  const char *what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP interrupt every thread instead of ending the process. It
/// is for programs; the library never calls it.
void catchInterrupts();

/// While it lives, a stop that is requested through any of its tokens interrupts the thread that
/// made it.
class InterruptScope {
public:
  using Tokens = std::vector<std::stop_token>;

  explicit InterruptScope(const Tokens &tokens);
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;
  ~InterruptScope();

  /// Those of the calling thread, for another thread that does part of its work.
  static Tokens current();

private:
  std::size_t outerCount;
};

bool interruptRequested();
/// Throws Interrupted once a stop has been asked for. Every long loop and wait calls it.
void throwIfInterrupted();

} // namespace tiletune::inline core
