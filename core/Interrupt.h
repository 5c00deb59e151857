#pragma once

#include <exception>
#include <stop_token>

namespace tiletune {

/// Unwinds to whoever can still report the results so far.
class Interrupted : public std::exception {
public:
  const char *what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP ask the process to stop instead of ending it.
void catchInterrupts();
/// From now on, for the calling thread, so does `stop`.
void interruptThreadOn(std::stop_token stop);
bool interruptRequested();
/// Throws Interrupted once a stop has been asked for. Every long loop and wait calls it.
void throwIfInterrupted();

} // namespace tiletune
