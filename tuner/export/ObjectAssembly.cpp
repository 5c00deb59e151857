#include "tuner/export/ObjectAssembly.h"

#include "core/Error.h"
#include "core/Kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <elf.h>

namespace tiletune {
namespace {

[[noreturn]] void refuse(const std::string &what) {
  throw InputError("a stored kernel cannot be exported: " + what);
}

class ObjectReader {
public:
  ObjectReader(const std::string &object, std::string entry,
               const std::map<std::string, std::string> &imports)
      : object(object), entry(std::move(entry)), imports(imports) {
    const auto header = at<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_X86_64)
      refuse("it is no object for x86-64");
    for (std::size_t i = 0; i < header.e_shnum; ++i)
      sections.push_back(at<Elf64_Shdr>(header.e_shoff + (i * sizeof(Elf64_Shdr))));
  }

  std::vector<std::string> run() {
    for (std::size_t i = 0; i < sections.size(); ++i)
      if (isKept(i))
        addSection(i);
    for (const Elf64_Shdr &table : sections)
      for (const Elf64_Sym &symbol : entriesOf<Elf64_Sym>(table, SHT_SYMTAB))
        if (nameOf(table, symbol) == cpuEntrySymbol)
          lines.insert(lines.end(), {".globl " + entry, ".hidden " + entry,
                                     fmt::format(".set {}, {}", entry, addressOf(table, symbol))});
    return lines;
  }

private:
  std::string_view bytes(std::size_t offset, std::size_t size) const {
    if (offset > object.size() || size > object.size() - offset)
      refuse("it is damaged");
    return std::string_view(object).substr(offset, size);
  }

  template <typename Record>
  Record at(std::size_t offset) const {
    Record record;
    std::ranges::copy(bytes(offset, sizeof record), reinterpret_cast<char *>(&record));
    return record;
  }

  const Elf64_Shdr &section(std::size_t index) const {
    if (index >= sections.size())
      refuse("it is damaged");
    return sections[index];
  }

  template <typename Record>
  std::vector<Record> entriesOf(const Elf64_Shdr &table, unsigned type) const {
    std::vector<Record> records;
    for (std::size_t i = 0; table.sh_type == type && i < table.sh_size; i += sizeof(Record))
      records.push_back(at<Record>(table.sh_offset + i));
    return records;
  }

  /// Unwind tables are left out: nothing throws through a kernel.
  bool isKept(std::size_t index) const {
    return (section(index).sh_flags & SHF_ALLOC) != 0 &&
           section(index).sh_type != SHT_X86_64_UNWIND;
  }
  std::string labelOf(std::size_t index) const { return fmt::format(".L{}_{}", entry, index); }

  std::string nameOf(const Elf64_Shdr &table, const Elf64_Sym &symbol) const {
    const Elf64_Shdr &names = section(table.sh_link);
    const std::string_view all = bytes(names.sh_offset, names.sh_size);
    const std::string_view rest = all.substr(std::min<std::size_t>(symbol.st_name, all.size()));
    return std::string(rest.substr(0, rest.find('\0')));
  }

  std::string addressOf(const Elf64_Shdr &table, const Elf64_Sym &symbol) const {
    if (symbol.st_shndx != SHN_UNDEF) {
      if (!isKept(symbol.st_shndx))
        refuse("it refers to a section that holds neither code nor data");
      return fmt::format("{}+{}", labelOf(symbol.st_shndx), symbol.st_value);
    }
    const std::string name = nameOf(table, symbol);
    if (name.empty() || !std::ranges::all_of(name, [](unsigned char letter) {
          return std::isalnum(letter) != 0 || letter == '_';
        }))
      refuse("it calls a function whose name is none of C's");
    return imports.contains(name) ? imports.at(name) : name;
  }

  void addRelocations(std::size_t index) {
    static const std::map<unsigned, const char *> kinds = {{R_X86_64_64, "64"},
                                                           {R_X86_64_PC32, "PC32"},
                                                           {R_X86_64_PLT32, "PLT32"},
                                                           {R_X86_64_GOTPCREL, "GOTPCREL"},
                                                           {R_X86_64_GOTPCRELX, "GOTPCREL"},
                                                           {R_X86_64_REX_GOTPCRELX, "GOTPCREL"}};
    for (const Elf64_Shdr &table : sections) {
      for (const Elf64_Rela &change : entriesOf<Elf64_Rela>(table, SHT_RELA)) {
        if (table.sh_info != index)
          break;
        const auto kind = kinds.find(ELF64_R_TYPE(change.r_info));
        if (kind == kinds.end())
          refuse(fmt::format("it has a relocation of type {}", ELF64_R_TYPE(change.r_info)));
        const Elf64_Shdr &symbols = section(table.sh_link);
        const auto symbol =
            at<Elf64_Sym>(symbols.sh_offset + (ELF64_R_SYM(change.r_info) * sizeof(Elf64_Sym)));
        lines.push_back(fmt::format(".reloc {}+{}, R_X86_64_{}, {}{:+}", labelOf(index),
                                    change.r_offset, kind->second, addressOf(symbols, symbol),
                                    change.r_addend));
      }
    }
  }

  void addSection(std::size_t index) {
    const Elf64_Shdr &header = sections[index];
    const char *data = (header.sh_flags & SHF_WRITE) != 0 ? ".data" : ".rodata";
    const bool isCode = (header.sh_flags & SHF_EXECINSTR) != 0;
    lines.push_back(fmt::format(".pushsection {}", isCode ? ".text" : data));
    lines.push_back(fmt::format(".balign {}", std::max<std::uint64_t>(64, header.sh_addralign)));
    lines.push_back(labelOf(index) + ":");
    if (header.sh_type == SHT_NOBITS)
      lines.push_back(fmt::format(".zero {}", header.sh_size));
    for (std::size_t i = 0; header.sh_type != SHT_NOBITS && i < header.sh_size; i += 20) {
      const std::string_view row =
          bytes(header.sh_offset + i, std::min<std::size_t>(20, header.sh_size - i));
      lines.push_back(fmt::format(
          ".byte {}", fmt::join(std::vector<unsigned char>(row.begin(), row.end()), ",")));
    }
    addRelocations(index);
    lines.emplace_back(".popsection");
  }

  const std::string &object;
  std::string entry;
  const std::map<std::string, std::string> &imports;
  std::vector<Elf64_Shdr> sections;
  std::vector<std::string> lines;
};

} // namespace

std::vector<std::string> objectToAssembly(const std::string &object, const std::string &entry,
                                          const std::map<std::string, std::string> &imports) {
  return ObjectReader(object, entry, imports).run();
}

} // namespace tiletune
