#pragma once

#include "tuner/loop/TuningLoop.h"

#include <mutex>

namespace tiletune {

/// Tells a person what is going on, on stderr: one changing line on a terminal, plain lines in a
/// log. A warning is given once, however many candidates share it. Any thread may use it.
class Console final : public Observer {
public:
  Console();
  Console(const Console &) = delete;
  Console &operator=(const Console &) = delete;
  ~Console() override { clear(); }

  void say(const std::string &line) override;
  void began(const std::string &activity) override;
  void ended(const Trial &trial, const RunProgress &progress) override;
  void warn(const std::string &text) override;
  /// Removes the changing line, and forgets the best time.
  void clear();

private:
  void show(const std::string &line);

  std::recursive_mutex mutex;
  bool isTerminal;
  std::string status;
  std::set<std::string> warned;
  std::optional<Micros> best;
  Seconds lastLine{};
};

} // namespace tiletune
