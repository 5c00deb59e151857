#pragma once

#include "tuner/cli/Options.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace tiletune {

/// CLI11's own check would print the whole range of the type.
template <typename Number>
CLI::Validator between(Number least, Number most) {
  return {
      [=](const std::string &text) {
        std::istringstream in(text);
        Number value{};
        return !text.starts_with('-') && in >> value && in.eof() && value >= least && value <= most
                   ? ""
                   : fmt::format("expected a number from {} to {}, not '{}'", least, most, text);
      },
      ""};
}

CLI::Validator isStatus();

/// Declares the options that several commands share, so that they mean the same in each.
class OptionSet {
protected:
  void addJson(CLI::App &to);
  void addTarget(CLI::App &to);
  void addDatabase(CLI::App &to);
  void addSettings(CLI::App &to, const char *description);
  void addSeed(CLI::App &to);
  void addConditions(CLI::App &to, const char *threads, const char *cache);
  void addTimeout(CLI::App &to);
  void addStrategy(CLI::App &to);
  void addForce(CLI::App &to);
  void addDevice(CLI::App &to);
  void addFilters(CLI::App &to);
  void addQueryOptions(CLI::App &to);
  void addImported(CLI::App &to);
  void addTimeUnit(CLI::App &to);
  void addSearchOptions(CLI::App &to);
  void addShard(CLI::App &to);
  void addLaunchers(CLI::App &to);
  void addGpus(CLI::App &to, const char *description);

  Options options;
};

} // namespace tiletune
