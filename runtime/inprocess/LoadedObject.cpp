#include "runtime/inprocess/LoadedObject.h"

#include "core/Error.h"
#include "core/Text.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace tiletune::inline runtime_inprocess {
namespace {

using Kind = ElfObject::Relocation::Kind;

/// A symbol's entry in both the procedure linkage table and the global offset table. A library may
/// lie further from the code than a 32-bit offset reaches.
struct Stub {
  /// `jmp *address(%rip)`, then two `int3`.
  std::array<std::uint8_t, 8> jump = {0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc};
  std::uintptr_t address = 0;
};

std::size_t alignUp(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

bool needsStub(const ElfObject::Relocation &relocation) {
  return relocation.kind == Kind::Got ||
         (relocation.kind != Kind::Absolute && !relocation.symbol.section);
}

int protectionOf(const ElfObject::Section &section) {
  return PROT_READ | (section.isCode ? PROT_EXEC : 0) | (section.isWritable ? PROT_WRITE : 0);
}

/// Offsets in one block of memory. The stubs come first, and each section has pages of its own.
struct Layout {
  std::size_t stubBytes = 0; ///< Enough even if no two relocations share a stub.
  std::vector<std::size_t> sections;
  std::size_t size = 0;
  std::size_t alignment = 0;
};

Layout layOut(const ElfObject &object) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  Layout layout{.alignment = page};
  for (const ElfObject::Section &section : object.sections)
    layout.stubBytes += sizeof(Stub) * std::ranges::count_if(section.relocations, needsStub);
  layout.size = layout.stubBytes;
  for (const ElfObject::Section &section : object.sections) {
    layout.alignment = std::max(layout.alignment, section.alignment);
    layout.sections.push_back(alignUp(layout.size, std::max(page, section.alignment)));
    layout.size = layout.sections.back() + section.size;
  }
  return layout;
}

void *findImport(const std::string &name, const Imports &imports) {
  if (const auto found = imports.find(name); found != imports.end())
    return found->second;
  if (void *address = dlsym(RTLD_DEFAULT, name.c_str()))
    return address;
  // A program that calls nothing in these need not have loaded them. They stay loaded.
  for (const char *file : {"libm.so.6", "libgcc_s.so.1"})
    if (void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL))
      if (void *address = dlsym(library, name.c_str()))
        return address;
  throw EnvironmentError("the kernel calls " + abbreviate(name, 80) +
                         ", which this machine's C library lacks");
}

class Linker {
public:
  Linker(std::byte *base, const Layout &layout, const Imports &imports)
      : base(base), layout(layout), imports(imports) {}

  void *addressOf(const ElfObject::Symbol &symbol) const {
    return symbol.section ? base + layout.sections[*symbol.section] + symbol.offset
                          : findImport(symbol.name, imports);
  }

  void apply(const ElfObject::Relocation &relocation, std::byte *field) {
    auto value = reinterpret_cast<std::uintptr_t>(addressOf(relocation.symbol));
    if (needsStub(relocation))
      value = stubFor(value) + (relocation.kind == Kind::Got ? offsetof(Stub, address) : 0);
    value += static_cast<std::uintptr_t>(relocation.addend);
    if (relocation.kind == Kind::Absolute) {
      std::memcpy(field, &value, sizeof value);
      return;
    }
    const auto distance =
        static_cast<std::int64_t>(value - reinterpret_cast<std::uintptr_t>(field));
    if (!std::in_range<std::int32_t>(distance))
      throw InputError("a stored kernel cannot be used: a relocation is out of range");
    const auto offset = static_cast<std::int32_t>(distance);
    std::memcpy(field, &offset, sizeof offset);
  }

private:
  std::uintptr_t stubFor(std::uintptr_t address) {
    const auto [entry, added] = stubs.try_emplace(address, base + (stubs.size() * sizeof(Stub)));
    if (added)
      new (entry->second) Stub{.address = address};
    return reinterpret_cast<std::uintptr_t>(entry->second);
  }

  std::byte *base;
  const Layout &layout;
  const Imports &imports;
  std::map<std::uintptr_t, std::byte *> stubs; ///< By the address that they lead to.
};

std::shared_ptr<void> mapWritable(std::size_t size) {
  void *start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    throwSystemError("cannot allocate memory for a kernel's code");
  return {start, [size](void *pages) { munmap(pages, size); }};
}

void protect(std::byte *start, std::size_t size, int protection) {
  if (size > 0 && mprotect(start, size, protection) != 0)
    throwSystemError("cannot make a kernel's code executable");
}

} // namespace

LoadedObject::LoadedObject(const ElfObject &object, const Imports &imports) {
  const Layout layout = layOut(object);
  std::size_t mappedBytes = layout.size + layout.alignment;
  mapping = mapWritable(mappedBytes);
  void *start = mapping.get();
  auto *base =
      static_cast<std::byte *>(std::align(layout.alignment, layout.size, start, mappedBytes));
  Linker linker(base, layout, imports);
  for (std::size_t i = 0; i < object.sections.size(); ++i) {
    const ElfObject::Section &section = object.sections[i];
    std::byte *bytes = base + layout.sections[i];
    std::ranges::copy(section.contents, reinterpret_cast<char *>(bytes));
    for (const ElfObject::Relocation &relocation : section.relocations)
      linker.apply(relocation, bytes + relocation.offset);
    protect(bytes, section.size, protectionOf(section));
  }
  protect(base, layout.stubBytes, PROT_READ | PROT_EXEC);
  entryPoint = reinterpret_cast<Entry>(linker.addressOf(object.entry));
}

} // namespace tiletune::inline runtime_inprocess
