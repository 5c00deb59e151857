#include "tests/stand-in/StandInModule.h"

#include "llvm/BinaryFormat/ELF.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tiletune {
namespace {

namespace elf = llvm::ELF;

long capabilityOf(const elf::Elf64_Ehdr &header) {
  return header.e_ident[elf::EI_ABIVERSION] == elf::ELFABIVERSION_CUDA_V1
             ? header.e_flags & elf::EF_CUDA_SM
             : (header.e_flags & elf::EF_CUDA_SM_MASK) >> elf::EF_CUDA_SM_OFFSET;
}

} // namespace

StandInModule::StandInModule(const void *image, const StandInContext &context, long capability)
    : context(&context) {
  const auto *bytes = static_cast<const char *>(image);
  if (std::strncmp(bytes, elf::ElfMagic, 4) != 0) {
    code = bytes;
    return;
  }
  isCubin = true;
  elf::Elf64_Ehdr header{};
  std::memcpy(&header, bytes, sizeof header);
  if (const long built = capabilityOf(header); built / 10 != capability / 10 || built > capability)
    throw DriverError{CUDA_ERROR_NO_BINARY_FOR_GPU,
                      fmt::format("a cubin for sm_{} does not run on sm_{}", built, capability)};
  // A cubin has no length of its own; it ends with the later of its two tables.
  code.assign(bytes, std::max(header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize),
                              header.e_phoff + (std::size_t{header.e_phnum} * header.e_phentsize)));
}

StandInFunction &StandInModule::find(const std::string &name) {
  if (code.find(name) == std::string::npos)
    throw DriverError{CUDA_ERROR_NOT_FOUND, "the module has no " + name};
  const auto found = std::ranges::find(functions, name, &StandInFunction::name);
  return found != functions.end() ? *found : functions.emplace_back(StandInFunction{this, name});
}

} // namespace tiletune
