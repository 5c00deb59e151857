#include "results/Journal.h"

#include "core/Error.h"
#include "core/process/Process.h"

#include <algorithm>
#include <array>
#include <sys/vfs.h>

namespace tiletune::inline results {
namespace {

constexpr auto sharedFilesystems = std::to_array<std::uint32_t>({
    0x00006969, // NFS
    0x0000517b, // SMB
    0xff534d42, // CIFS
    0xfe534d42, // SMB2
    0x0bd00bd0, // Lustre
    0x47504653, // GPFS
    0x19830326, // BeeGFS
    0xaad7aaea, // PanFS
    0x18031977, // WekaFS
    0x20030528, // OrangeFS
    0x00c36400, // Ceph
    0x01161970, // GFS2
    0x7461636f, // OCFS2
    0x5346414f, // OpenAFS
    0x6b414653, // kAFS
    0x01021997, // 9P
    0x65735546, // FUSE: sshfs, GlusterFS, virtiofs and more
});

} // namespace

Journal journalFor(const std::filesystem::path &file) {
  if (const std::optional<std::string> choice = environmentVariable("TUNE_JOURNAL")) {
    if (choice != "wal" && choice != "delete")
      throw InputError("TUNE_JOURNAL is '" + *choice + "'; expected wal or delete");
    return choice == "wal" ? Journal::Wal : Journal::Rollback;
  }
  struct statfs system = {};
  const bool isKnown = statfs(file.c_str(), &system) == 0;
  return isKnown && std::ranges::count(sharedFilesystems,
                                       static_cast<std::uint32_t>(system.f_type)) == 0
             ? Journal::Wal
             : Journal::Rollback;
}

} // namespace tiletune::inline results
