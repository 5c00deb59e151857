#include "tuner/space/Gzip.h"

#include "core/Error.h"

#include <memory>

#define ZLIB_CONST
#include <zlib.h>

namespace tiletune {

std::string gunzip(std::string_view bytes, const std::string &name, std::size_t maxBytes) {
  constexpr int withGzipHeader = 16 + MAX_WBITS;
  constexpr uInt step = 1U << 16U;
  z_stream stream{.next_in = reinterpret_cast<const Bytef *>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  if (inflateInit2(&stream, withGzipHeader) != Z_OK)
    throw EnvironmentError("zlib could not be started");
  const std::unique_ptr<z_stream, int (*)(z_stream *)> closer(&stream, inflateEnd);
  std::string text;
  while (text.size() <= maxBytes) {
    text.resize(text.size() + step);
    stream.next_out = reinterpret_cast<Bytef *>(text.data() + text.size() - step);
    stream.avail_out = step;
    const int status = inflate(&stream, Z_NO_FLUSH);
    text.resize(text.size() - stream.avail_out);
    if (status == Z_STREAM_END && stream.avail_in == 0)
      break;
    // A file may hold several members, one after another.
    if (status == Z_STREAM_END)
      inflateReset(&stream);
    else if (status != Z_OK)
      throw InputError(name + ": the gzip data is " +
                       (stream.msg ? std::string("damaged: ") + stream.msg : "cut short"));
  }
  return text;
}

} // namespace tiletune
