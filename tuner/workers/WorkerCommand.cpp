#include "tuner/workers/WorkerCommand.h"

#include "core/Error.h"
#include "core/process/Process.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tiletune::inline tuner_workers {
namespace {

namespace fs = std::filesystem;

/// ssh joins its words and gives them to a shell, which still finds the home folder in a "~/".
std::string escapedForShell(const std::string &path) {
  std::string escaped;
  for (const char letter : path) {
    if (letter == '\n')
      escaped += "'\n'";
    else if (std::string_view(" \t!\"#$&'()*;<=>?[\\]^`{|}").find(letter) != std::string_view::npos)
      escaped += {'\\', letter};
    else
      escaped += letter;
  }
  return escaped;
}

} // namespace

std::vector<std::string> WorkerCommand::words(const std::string &program) const {
  const std::string path = (folder.empty() ? programFolder() : fs::path(folder)) / program;
  const bool viaSsh = std::ranges::any_of(
      launcher, [](const std::string &word) { return fs::path(word).filename() == "ssh"; });
  std::vector<std::string> words = launcher;
  words.push_back(viaSsh ? escapedForShell(path) : path);
  words.emplace_back(isRemote() ? "--relay" : "--worker");
  return words;
}

std::vector<std::string> splitWords(std::string_view text, std::string_view option) {
  std::vector<std::string> words;
  bool inWord = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote == 0 && std::string_view(" \t\r\n").find(letter) != std::string_view::npos) {
      inWord = false;
      continue;
    }
    if (!std::exchange(inWord, true))
      words.emplace_back();
    const bool escapes =
        letter == '\\' && i + 1 < text.size() && quote != '\'' &&
        (quote == 0 || std::string_view("\"\\$`").find(text[i + 1]) != std::string_view::npos);
    if (escapes)
      words.back() += text[++i];
    else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'')
      quote = quote == 0 ? letter : '\0';
    else
      words.back() += letter;
  }
  if (quote != 0)
    throw InputError(fmt::format("{}: the quote {} is not closed", option, quote));
  if (words.empty() || words[0].empty())
    throw InputError(fmt::format("{} is empty; give it a command, such as 'ssh -T host'", option));
  return words;
}

} // namespace tiletune::inline tuner_workers
