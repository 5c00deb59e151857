#include "tuner/export/CText.h"

#include <fmt/format.h>

#include <cctype>

namespace tiletune::inline tuner_export {
namespace {

constexpr std::string_view reserved =
    " alignas alignof and asm auto bool break case catch char class complex concept const "
    "constexpr "
    "continue default delete do double else enum errno explicit export extern false float for "
    "friend "
    "goto I if inline int linux long mutable namespace new not NULL nullptr operator or private "
    "protected public register requires restrict return short signed sizeof static stderr stdin "
    "stdout struct switch template this throw true try typedef typename typeof union unix unsigned "
    "using virtual void volatile while xor ";

constexpr std::string_view systemHeaders =
    " aio alloca assert byteswap cpuid ctype dirent dlfcn elf endian err error execinfo fcntl "
    "features fenv fnmatch getopt glob grp iconv immintrin inttypes iso646 langinfo libgen libintl "
    "limits link locale malloc math memory netdb omp paths poll printf pthread pwd regex sched "
    "search semaphore setjmp signal spawn stdalign stdarg stdatomic stdbit stdbool stddef stdint "
    "stdio stdlib stdnoreturn string strings syscall syslog termios tgmath threads time uchar "
    "ucontext unistd unwind utime values wait wchar wctype ";

bool isPlain(unsigned char letter) { return letter >= ' ' && letter <= '~'; }

} // namespace

std::string cIdentifier(const std::string &text) {
  std::string name;
  for (const unsigned char letter : text)
    name += std::isalnum(letter) != 0 ? static_cast<char>(letter) : '_';
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0)
    name.insert(0, "k");
  return reserved.find(" " + name + " ") == std::string_view::npos ? name : name + "_";
}

bool isSystemHeader(const std::string &name) {
  return systemHeaders.find(" " + name + " ") != std::string_view::npos;
}

std::string cString(const std::string &text) {
  std::string literal = "\"";
  // A question mark could start a trigraph.
  for (const unsigned char letter : text)
    literal += isPlain(letter) && letter != '"' && letter != '\\' && letter != '?'
                   ? std::string(1, static_cast<char>(letter))
                   : fmt::format("\\{:03o}", letter);
  return literal + '"';
}

std::string cComment(const std::string &text) {
  std::string line;
  for (const unsigned char letter : text)
    line += isPlain(letter) && letter != '*' && letter != '\\' && letter != '?'
                ? static_cast<char>(letter)
                : '_';
  return line;
}

std::string fillIn(std::string_view text, const std::map<std::string, std::string> &values) {
  std::string filled;
  for (std::size_t open = 0; (open = text.find('@')) != std::string_view::npos;) {
    const std::size_t close = text.find('@', open + 1);
    filled.append(text.substr(0, open))
        .append(values.at(std::string(text.substr(open + 1, close - open - 1))));
    text.remove_prefix(close + 1);
  }
  return filled.append(text);
}

} // namespace tiletune::inline tuner_export
