#include "core/Interrupt.h"

#include <csignal>

namespace tiletune {
namespace {

volatile std::sig_atomic_t requested = 0;

} // namespace

void catchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { requested = 1; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup SIGHUP is ignored, and must stay so.
  struct sigaction hangUp = {};
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
}

bool interruptRequested() { return requested != 0; }

void throwIfInterrupted() {
  if (interruptRequested())
    throw Interrupted();
}

} // namespace tiletune
