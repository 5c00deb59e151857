#pragma once

#include "tuner/loop/Event.h"

namespace tiletune::inline tuner_cli {

/// Tells a person what is going on, on stderr: one changing line on a terminal, plain lines in a
/// log.
class Console {
public:
  Console();
  Console(const Console &) = delete;
  Console &operator=(const Console &) = delete;
  ~Console() { clear(); }

  /// Shows notices, warnings and progress. The other events are results, for a command to print.
  void handle(const Event &event);
  EventHandler handler() { return std::bind_front(&Console::handle, this); }

  void say(const std::string &line);
  void warn(const std::string &text) { say("warning: " + text); }
  /// Removes the changing line, and forgets the best time.
  void clear();

private:
  void show(const std::string &line);
  void showProgress(const Trial &trial, const RunProgress &progress);

  bool isTerminal;
  std::string status;
  std::optional<Micros> best;
  Seconds lastLine{};
};

} // namespace tiletune::inline tuner_cli
