#include "core/Interrupt.h"

#include <atomic>
#include <csignal>

namespace tiletune {
namespace {

std::atomic<bool> requested = false;
thread_local std::stop_token threadStop;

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

void interruptThreadOn(std::stop_token stop) { threadStop = std::move(stop); }

bool interruptRequested() { return requested || threadStop.stop_requested(); }

void throwIfInterrupted() {
  if (interruptRequested())
    throw Interrupted();
}

} // namespace tiletune
