#include "runtime/verify/ReferenceCache.h"

#include "core/Digest.h"
#include "core/process/Process.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <unistd.h>

namespace tiletune::inline runtime_verify {
namespace {

namespace fs = std::filesystem;
using Buffers = std::vector<std::span<std::byte>>;

constexpr std::uintmax_t maxCacheBytes = 1U << 30;

std::string_view textOf(std::span<const std::byte> buffer) {
  return {reinterpret_cast<const char *>(buffer.data()), buffer.size()};
}

std::optional<fs::path> cacheFolder() {
  if (const std::optional<std::string> chosen = environmentVariable("TUNE_CACHE_DIR"))
    return fs::path(*chosen) / "references";
  if (const std::optional<std::string> cache = environmentVariable("XDG_CACHE_HOME"))
    return fs::path(*cache) / "tiletune/references";
  if (const std::optional<std::string> home = environmentVariable("HOME"))
    return fs::path(*home) / ".cache/tiletune/references";
  return std::nullopt;
}

/// A file is a digest of the rest, then every buffer.
bool load(const fs::path &path, const Buffers &buffers, std::size_t bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string stored;
  if (!std::getline(file, stored))
    return false;
  std::string contents(bytes, '\0');
  if (!file.read(contents.data(), static_cast<std::streamsize>(bytes)) ||
      digest({contents}) != stored)
    return false;
  for (std::size_t offset = 0; const std::span<std::byte> buffer : buffers) {
    std::memcpy(buffer.data(), &contents[offset], buffer.size());
    offset += buffer.size();
  }
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return true;
}

void save(const fs::path &path, const Buffers &buffers) {
  std::string contents;
  for (const std::span<std::byte> buffer : buffers)
    contents += textOf(buffer);
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const fs::path partial = path.string() + "." + std::to_string(getpid());
  if (std::ofstream(partial, std::ios::binary) << digest({contents}) << '\n'
                                               << contents << std::flush)
    fs::rename(partial, path, ignored);
  fs::remove(partial, ignored);

  std::multimap<fs::file_time_type, fs::path, std::greater<>> newestFirst;
  for (const fs::directory_entry &entry : fs::directory_iterator(path.parent_path(), ignored))
    newestFirst.emplace(entry.last_write_time(ignored), entry.path());
  std::uintmax_t total = 0;
  for (const auto &[time, file] : newestFirst)
    if (total += std::min(fs::file_size(file, ignored), maxCacheBytes); total > maxCacheBytes)
      fs::remove(file, ignored);
}

} // namespace

void runCached(const Kernel &kernel, const std::vector<std::span<const std::byte>> &constants,
               const Buffers &buffers, const std::function<void()> &run) {
  std::size_t bytes = 0;
  for (const std::span<std::byte> buffer : buffers)
    bytes += buffer.size();
  const std::optional<fs::path> folder = cacheFolder();
  if (!folder || bytes > maxCacheBytes / 5) {
    run();
    return;
  }
  std::string key = kernel.digest();
  for (const std::span<const std::byte> constant : constants)
    key = digest({key, textOf(constant)});
  for (const std::span<std::byte> buffer : buffers)
    key = digest({key, textOf(buffer)});
  if (load(*folder / key, buffers, bytes))
    return;
  const Seconds start = steadyNow();
  run();
  // Worth a file if it was much slower than reading one.
  if ((steadyNow() - start).count() > 0.02 + (static_cast<double>(bytes) / 500e6))
    save(*folder / key, buffers);
}

} // namespace tiletune::inline runtime_verify
