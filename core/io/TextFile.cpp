#include "core/io/TextFile.h"

#include "core/Error.h"
#include "core/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <rapidjson/encodedstream.h>
#include <rapidjson/stringbuffer.h>
#include <zlib.h>

namespace tiletune::inline core_io {
namespace {

std::string readBytes(const std::string &name, std::size_t maxBytes) {
  // zlib reads a file that is not gzipped as it is.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(name.c_str(), "rbe"), gzclose);
  if (!file)
    throw InputError("cannot read " + name + ": " + systemErrorText());
  std::string bytes;
  std::string chunk(std::size_t{1} << 16, '\0');
  for (int count = 0; (count = gzread(file.get(), chunk.data(), chunk.size())) > 0;) {
    if (bytes.append(chunk, 0, count).size() > maxBytes)
      throw InputError(fmt::format("{}: the file is over the limit of {}", name,
                                   formatBytes(static_cast<double>(maxBytes))));
    if (chunk.find_first_not_of('\0') == std::string::npos)
      throw InputError(name + ": not a text file");
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error == Z_ERRNO)
    throw InputError("cannot read " + name + ": " + systemErrorText());
  if (error != Z_OK)
    throw InputError(name + ": the gzip data is " +
                     (error == Z_BUF_ERROR ? "cut short" : "damaged"));
  return bytes;
}

/// UTF-8 is not validated, so that a comment in Latin-1 does no harm.
std::string toUtf8(std::string bytes, const std::string &name) {
  using namespace rapidjson;
  MemoryStream source(bytes.data(), bytes.size());
  AutoUTFInputStream<unsigned, MemoryStream> input(source);
  if (input.GetType() == kUTF8)
    return bytes;
  const bool isUtf16 = input.GetType() == kUTF16LE || input.GetType() == kUTF16BE;
  StringBuffer output;
  bool isValid = bytes.size() % (isUtf16 ? 2 : 4) == 0;
  while (isValid && (input.Peek() != 0 || source.Tell() < bytes.size()))
    isValid = Transcoder<AutoUTF<unsigned>, UTF8<>>::Transcode(input, output);
  if (!isValid)
    throw InputError(
        fmt::format("{}: not valid UTF-{}; save it as UTF-8", name, isUtf16 ? 16 : 32));
  return {output.GetString(), output.GetSize()};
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
  std::string text = toUtf8(readBytes(name, maxBytes), name);
  std::size_t start = 0;
  while (std::string_view(text).substr(start).starts_with("\xef\xbb\xbf"))
    start += 3;
  if (text.find('\0') != std::string::npos)
    throw InputError(name + ": not a text file");
  std::size_t length = 0;
  for (std::size_t i = start; i < text.size(); ++i)
    if (text[i] != '\r' || text[i + 1] != '\n')
      text[length++] = text[i] == '\r' ? '\n' : text[i];
  text.resize(length);
  return text;
}

} // namespace tiletune::inline core_io
