#pragma once

#include "results/Messages.h"
#include "tuner/loop/Event.h"

#include <mutex>
#include <set>

namespace tiletune::inline tuner_loop {

/// Passes the events of one call to its handler, one at a time. Any thread may use it.
class EventSink {
public:
  explicit EventSink(EventHandler handler = {}) : handler(std::move(handler)) {}

  void emit(const Event &event) {
    const std::scoped_lock lock(mutex);
    if (handler)
      handler(event);
  }

  void say(const std::string &text) { emit(NoticeEvent{text}); }
  void warn(const std::string &text) { emit(WarningEvent{text}); }

  /// For what many candidates share: a warning that differs from an earlier one only in its numbers
  /// is dropped.
  void warnOnce(const std::string &text) {
    const std::scoped_lock lock(mutex);
    if (warned.insert(gistOf(text)).second)
      warn(text);
  }

  /// The same for warnings whose numbers matter: only an exact repeat is dropped.
  void warnUnlessRepeated(const std::string &text) {
    const std::scoped_lock lock(mutex);
    if (warned.insert(text).second)
      warn(text);
  }

private:
  EventHandler handler;
  std::recursive_mutex mutex;
  std::set<std::string> warned;
};

} // namespace tiletune::inline tuner_loop
