#pragma once

#include <filesystem>
#include <string>

namespace tiletune {

/// A temporary folder that the steps write to, and the archive that is made of it.
class Archive {
public:
  /// The archive is to have at most `limit` bytes.
  Archive(std::filesystem::path file, std::uintmax_t limit);
  Archive(const Archive &) = delete;
  Archive &operator=(const Archive &) = delete;
  ~Archive();

  const std::filesystem::path &folder() const { return contents; }
  /// Packs the folder as it is now; no step may be running. Says what had to be left out, if any.
  std::string update() const;

private:
  std::uintmax_t pack(bool withDatabases) const;
  void dropKernels() const;

  std::filesystem::path file;
  std::uintmax_t limit;
  std::filesystem::path temporary;
  std::filesystem::path contents;
};

} // namespace tiletune
