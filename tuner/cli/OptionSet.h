#pragma once

#include "tuner/cli/Commands.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace tiletune::inline tuner_cli {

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

/// Adds an option whose text goes to `use`.
CLI::Option *addText(CLI::App &to, const char *name,
                     const std::function<void(const std::string &)> &use, const char *description);

/// Adds an option that sets `value` by one of the names of `choices`.
template <typename Enum>
CLI::Option *addChoice(CLI::App &to, const char *name, Enum &value,
                       const std::vector<std::pair<std::string, Enum>> &choices,
                       const char *description) {
  const auto use = [&value, choices](const std::string &text) {
    value = std::ranges::find(choices, text, &std::pair<std::string, Enum>::first)->second;
  };
  return addText(to, name, use, description)->check(CLI::IsMember(choices));
}

void addForce(CLI::App &to, bool &force);
void addDevice(CLI::App &to, QueryOptions &query);
void addImported(CLI::App &to, QueryOptions &query);
void addTimeUnit(CLI::App &to, std::string &unit);

/// Declares the options that several commands share, so that they mean the same in each.
class OptionSet {
protected:
  void addJson(CLI::App &to);
  void addTarget(CLI::App &to);
  void addDatabase(CLI::App &to);
  void addSettings(CLI::App &to, const char *description);
  void addSeed(CLI::App &to);
  void addBudget(CLI::App &to, const char *description);
  void addConditions(CLI::App &to, const char *threads, const char *cache);
  void addTimeout(CLI::App &to);
  void addStrategy(CLI::App &to);
  void addFilters(CLI::App &to);
  void addQueryOptions(CLI::App &to, QueryOptions &query);
  void addListOptions(CLI::App &to, ListOptions &list);
  void addGateOptions(CLI::App &to, GateOptions &gate);
  void addSearchOptions(CLI::App &to);
  void addShard(CLI::App &to);
  void addLaunchers(CLI::App &to);
  void addGpus(CLI::App &to, const char *description);

  SharedOptions shared;
};

} // namespace tiletune::inline tuner_cli
