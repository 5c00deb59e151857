#include "tuner/space/TextFile.h"

#include "core/Descriptor.h"
#include "core/Error.h"
#include "core/Text.h"
#include "tuner/space/Gzip.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fcntl.h>

namespace tiletune {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view mark;
  const char *name;
  std::size_t width;
  bool bigEndian;
};

constexpr auto wideEncodings = std::to_array<Encoding>({{"\xff\xfe\0\0"sv, "UTF-32", 4, false},
                                                        {"\0\0\xfe\xff"sv, "UTF-32", 4, true},
                                                        {"\xff\xfe"sv, "UTF-16", 2, false},
                                                        {"\xfe\xff"sv, "UTF-16", 2, true}});

char32_t unitAt(std::string_view bytes, std::size_t at, const Encoding &encoding) {
  char32_t unit = 0;
  for (std::size_t i = 0; i < encoding.width; ++i)
    unit = (unit << 8U) | static_cast<unsigned char>(
                              bytes[at + (encoding.bigEndian ? i : encoding.width - 1 - i)]);
  return unit;
}

void appendUtf8(std::string &text, char32_t code) {
  const unsigned more =
      (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>(more == 0 ? code : (0xff80U >> more) | (code >> (6 * more)));
  for (unsigned i = more; i-- > 0;)
    text += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3fU));
}

// Not iconv, whose converters are modules that a minimal system lacks.
std::string decode(std::string_view bytes, const Encoding &encoding, const std::string &file) {
  const auto damaged = [&] {
    return InputError(fmt::format("{}: not valid {}; save it as UTF-8", file, encoding.name));
  };
  if (bytes.size() % encoding.width != 0)
    throw damaged();
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += encoding.width) {
    char32_t code = unitAt(bytes, at, encoding);
    if (code >> 10U == 0x36 && at + encoding.width < bytes.size() &&
        unitAt(bytes, at + encoding.width, encoding) >> 10U == 0x37) {
      at += encoding.width;
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (unitAt(bytes, at, encoding) & 0x3ffU);
    }
    if (code >> 11U == 0x1b || code > 0x10ffff)
      throw damaged();
    appendUtf8(text, code);
  }
  return text;
}

std::string toUtf8(std::string bytes, const std::string &file) {
  for (const Encoding &encoding : wideEncodings)
    if (bytes.starts_with(encoding.mark))
      return decode(bytes, encoding, file);
  // Without a mark, the first character tells: JSON and MLIR start with one in ASCII.
  for (const Encoding &encoding : wideEncodings)
    if (bytes.size() >= encoding.width && unitAt(bytes, 0, encoding) - 1 < 0x7f)
      return decode(bytes, encoding, file);
  return bytes;
}

} // namespace

std::pair<int, int> positionIn(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return {static_cast<int>(std::ranges::count(before, '\n')) + 1,
          static_cast<int>(before.size() - before.rfind('\n'))};
}

std::string placeIn(std::string_view file, std::string_view text, std::size_t offset) {
  const auto [line, column] = positionIn(text, offset);
  return fmt::format("{}:{}:{}", file, line, column);
}

std::string readTextFile(const std::filesystem::path &path, std::size_t maxBytes) {
  const std::string name = path.string();
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    throw InputError(name + " is a folder; name a file");
  Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.isOpen())
    throw InputError("cannot read " + name + ": " + systemErrorText());
  std::string bytes;
  while (bytes.size() <= maxBytes && file.readInto(bytes))
    ;
  return decodeText(std::move(bytes), name, maxBytes);
}

std::string decodeText(std::string bytes, const std::string &name, std::size_t maxBytes) {
  if (bytes.size() <= maxBytes && isGzip(bytes))
    bytes = gunzip(bytes, name, maxBytes);
  if (bytes.size() > maxBytes)
    throw InputError(fmt::format("{}: the file is over the limit of {}", name,
                                 formatBytes(static_cast<double>(maxBytes))));
  std::string text = toUtf8(std::move(bytes), name);
  std::size_t start = 0;
  while (std::string_view(text).substr(start).starts_with("\xef\xbb\xbf"))
    start += 3;
  if (text.find('\0') != std::string::npos)
    throw InputError(
        name + ": not a text file" +
        (text.starts_with("ML\xefR") ? "; mlir-opt turns MLIR bytecode into text" : ""));
  std::size_t length = 0;
  for (std::size_t i = start; i < text.size(); ++i)
    if (text[i] != '\r' || text[i + 1] != '\n')
      text[length++] = text[i] == '\r' ? '\n' : text[i];
  text.resize(length);
  return text;
}

} // namespace tiletune
