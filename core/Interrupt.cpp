#include "core/Interrupt.h"

#include <algorithm>
#include <atomic>
#include <csignal>

namespace tiletune::inline core {
namespace {

std::atomic<bool> requested = false;
thread_local InterruptScope::Tokens threadTokens;

} // namespace

void catchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup SIGHUP is ignored, and must stay so.
  struct sigaction hangUp = {};
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
}

InterruptScope::InterruptScope(const Tokens &tokens) : outerCount(threadTokens.size()) {
  threadTokens.insert(threadTokens.end(), tokens.begin(), tokens.end());
}

InterruptScope::~InterruptScope() { threadTokens.resize(outerCount); }

InterruptScope::Tokens InterruptScope::current() { return threadTokens; }

bool interruptRequested() {
  return requested || std::ranges::any_of(threadTokens, &std::stop_token::stop_requested);
}

void throwIfInterrupted() {
  if (interruptRequested())
    throw Interrupted();
}

} // namespace tiletune::inline core
