#include "runtime/host/ElfObject.h"

#include "core/Error.h"
#include "core/Kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <elf.h>

namespace tiletune::inline runtime_host {
namespace {

using Kind = ElfObject::Relocation::Kind;

/// The code reaches its data by 32-bit offsets.
constexpr std::size_t maxSectionBytes = INT32_MAX;

[[noreturn]] void refuse(const std::string &reason) {
  throw InputError("a stored kernel cannot be used: " + reason);
}

void requireIntact(bool condition) {
  if (!condition)
    refuse("it is damaged");
}

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  requireIntact(offset <= bytes.size() && size <= bytes.size() - offset);
  return bytes.substr(offset, size);
}

template <typename Record>
Record recordAt(std::string_view table, std::size_t index) {
  Record record;
  std::ranges::copy(slice(table, index * sizeof record, sizeof record),
                    reinterpret_cast<char *>(&record));
  return record;
}

template <typename Record>
std::vector<Record> recordsOf(std::string_view table) {
  std::vector<Record> records;
  for (std::size_t i = 0; i * sizeof(Record) < table.size(); ++i)
    records.push_back(recordAt<Record>(table, i));
  return records;
}

Kind kindOf(unsigned type) {
  switch (type) {
  case R_X86_64_64:
    return Kind::Absolute;
  case R_X86_64_PC32:
    return Kind::PcRelative;
  case R_X86_64_PLT32:
    return Kind::Plt;
  case R_X86_64_GOTPCREL:
  case R_X86_64_GOTPCRELX:
  case R_X86_64_REX_GOTPCRELX:
    return Kind::Got;
  default:
    refuse(fmt::format("it has a relocation of type {}", type));
  }
}

bool isIdentifier(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

class ElfReader {
public:
  explicit ElfReader(std::string_view file) : file(file) {
    checkElfTables(file);
    const auto header = recordAt<Elf64_Ehdr>(file, 0);
    if (header.e_machine != EM_X86_64 || header.e_type != ET_REL)
      refuse("it is not an object file for x86-64");
    headers =
        recordsOf<Elf64_Shdr>(slice(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  }

  ElfObject read() {
    for (std::size_t number = 0; number < headers.size(); ++number)
      if ((headers[number].sh_flags & SHF_ALLOC) != 0 &&
          headers[number].sh_type != SHT_X86_64_UNWIND)
        addSection(number);
    for (const Elf64_Shdr &table : headers) {
      if (table.sh_type == SHT_RELA)
        addRelocations(table);
      else if (table.sh_type == SHT_SYMTAB)
        findEntry(table);
    }
    const std::optional<std::size_t> code = object.entry.section;
    requireIntact(code && object.sections[*code].isCode &&
                  object.entry.offset < object.sections[*code].contents.size());
    return std::move(object);
  }

private:
  std::string_view contentsOf(const Elf64_Shdr &header) const {
    return slice(file, header.sh_offset, header.sh_size);
  }

  const Elf64_Shdr &linkOf(const Elf64_Shdr &table) const {
    requireIntact(table.sh_link < headers.size());
    return headers[table.sh_link];
  }

  std::optional<std::size_t> indexOf(std::size_t number) const {
    const auto found = std::ranges::find(object.sections, number, &ElfObject::Section::number);
    if (found == object.sections.end())
      return std::nullopt;
    return found - object.sections.begin();
  }

  std::string_view nameOf(const Elf64_Shdr &table, const Elf64_Sym &symbol) const {
    const std::string_view names = contentsOf(linkOf(table));
    requireIntact(symbol.st_name < names.size());
    const std::string_view rest = names.substr(symbol.st_name);
    return rest.substr(0, rest.find('\0'));
  }

  ElfObject::Symbol resolve(const Elf64_Shdr &table, const Elf64_Sym &symbol) const {
    std::string name(nameOf(table, symbol));
    if (symbol.st_shndx == SHN_UNDEF) {
      if (!isIdentifier(name))
        refuse("it calls a function whose name is not a C identifier");
      return {std::move(name), std::nullopt, 0};
    }
    const std::optional<std::size_t> section = indexOf(symbol.st_shndx);
    if (!section)
      refuse("it refers to a section that holds neither code nor data");
    requireIntact(symbol.st_value <= object.sections[*section].size);
    return {std::move(name), section, symbol.st_value};
  }

  void addSection(std::size_t number) {
    const Elf64_Shdr &header = headers[number];
    ElfObject::Section section{.number = number,
                               .isCode = (header.sh_flags & SHF_EXECINSTR) != 0,
                               .isWritable = (header.sh_flags & SHF_WRITE) != 0,
                               .alignment = std::max<std::size_t>(1, header.sh_addralign),
                               .size = header.sh_size};
    requireIntact(std::has_single_bit(section.alignment) && section.alignment <= maxSectionBytes &&
                  section.size <= maxSectionBytes && !(section.isCode && section.isWritable));
    if (header.sh_type != SHT_NOBITS)
      section.contents = contentsOf(header);
    object.sections.push_back(std::move(section));
  }

  void addRelocations(const Elf64_Shdr &table) {
    const std::optional<std::size_t> index = indexOf(table.sh_info);
    if (!index)
      return;
    ElfObject::Section &section = object.sections[*index];
    const Elf64_Shdr &symbols = linkOf(table);
    for (const Elf64_Rela &entry : recordsOf<Elf64_Rela>(contentsOf(table))) {
      const Kind kind = kindOf(ELF64_R_TYPE(entry.r_info));
      const std::size_t width = kind == Kind::Absolute ? 8 : 4;
      requireIntact(entry.r_offset <= section.size && width <= section.size - entry.r_offset);
      const auto symbol = recordAt<Elf64_Sym>(contentsOf(symbols), ELF64_R_SYM(entry.r_info));
      section.relocations.push_back(
          {kind, entry.r_offset, resolve(symbols, symbol), entry.r_addend});
    }
  }

  void findEntry(const Elf64_Shdr &table) {
    for (const Elf64_Sym &symbol : recordsOf<Elf64_Sym>(contentsOf(table)))
      if (nameOf(table, symbol) == cpuEntrySymbol)
        object.entry = resolve(table, symbol);
  }

  std::string_view file;
  std::vector<Elf64_Shdr> headers;
  ElfObject object;
};

} // namespace

ElfObject readElfObject(std::string_view file) { return ElfReader(file).read(); }

void checkElfTables(std::string_view file) {
  const auto header = recordAt<Elf64_Ehdr>(file, 0);
  requireIntact(file.starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64);
  slice(file, header.e_shoff, std::size_t{header.e_shnum} * header.e_shentsize);
  slice(file, header.e_phoff, std::size_t{header.e_phnum} * header.e_phentsize);
}

} // namespace tiletune::inline runtime_host
