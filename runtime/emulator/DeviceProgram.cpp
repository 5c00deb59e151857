#include "runtime/emulator/DeviceProgram.h"

#include <regex>

namespace tiletune::inline runtime_emulator {
namespace {

using Kind = Operation::Kind;

Operation findOperation(const std::string &fullName, int capability) {
  static const std::regex copies(R"(cp\.async\.c[ag]\.shared\.global\.(\d+)(\.s)?)");
  const std::map<std::string, Kind> simple = {{"barrier.cta.sync.aligned.all", Kind::Barrier},
                                              {"barrier.cta.sync.all", Kind::Barrier},
                                              {"bar.warp.sync", Kind::WarpBarrier},
                                              {"cp.async.commit.group", Kind::CommitCopies},
                                              {"cp.async.wait.group", Kind::WaitCopies},
                                              {"cp.async.wait.all", Kind::WaitAllCopies},
                                              {"llvm.trap", Kind::Trap},
                                              {"__assertfail", Kind::Trap}};
  constexpr std::string_view prefix = "llvm.nvvm.";
  const bool isNvvm = fullName.starts_with(prefix);
  const std::string name = fullName.substr(isNvvm ? prefix.size() : 0);
  Operation operation{.name = fullName};
  if (std::smatch match; simple.contains(name)) {
    operation.kind = simple.at(name);
    operation.warp.maskArgument = 0;
  } else if (name == "vprintf") {
    operation.kind = Kind::Scalar;
    operation.scalar = [](Slots slots) { slots[0] = 0; };
  } else if (!isNvvm && !name.starts_with("asm ")) {
    return operation;
  } else if (std::regex_match(name, match, copies)) {
    operation.kind = Kind::StartCopy;
    operation.copyBytes = std::stoi(match[1]);
    operation.hasSourceSize = match[2].matched;
  } else if (operation.warp = findWarpIntrinsic(name, capability); operation.warp.apply) {
    operation.kind = Kind::Warp;
  } else if (operation.scalar = findScalarIntrinsic(name); operation.scalar) {
    operation.kind = Kind::Scalar;
  }
  return operation;
}

} // namespace

DeviceProgram::DeviceProgram(const std::string &hostCode, const Imports &hooks, int capability)
    : code(hostCode, hooks), descriptor(static_cast<const hostbuild::Description *>(
                                 code.find(hostbuild::descriptionSymbol))),
      registerFile(static_cast<std::uint32_t *>(code.find(hostbuild::registersSymbol))) {
  for (std::size_t site = 0; site < descriptor->siteCount; ++site) {
    const auto [entry, added] = operations.try_emplace(descriptor->sites[site]);
    if (added)
      entry->second = findOperation(entry->first, capability);
    sites.push_back(&entry->second);
  }
}

DeviceProgram::Entry DeviceProgram::entry(const std::string &function) {
  return reinterpret_cast<Entry>(code.find(hostbuild::entryPrefix + function));
}

} // namespace tiletune::inline runtime_emulator
