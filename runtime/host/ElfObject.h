#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline runtime_host {

/// What linking a CPU kernel takes from its relocatable x86-64 ELF object.
struct ElfObject {
  struct Symbol {
    std::string name;
    std::optional<std::size_t> section; ///< An index into `sections`; none for an import.
    std::size_t offset = 0;
  };

  struct Relocation {
    /// R_X86_64_64, R_X86_64_PC32, R_X86_64_PLT32 and R_X86_64_GOTPCREL with its relaxable forms.
    enum class Kind : std::uint8_t { Absolute, PcRelative, Plt, Got };
    Kind kind = Kind::Absolute;
    std::size_t offset = 0; ///< The field that it changes lies within the section.
    Symbol symbol;
    std::int64_t addend = 0;
  };

  struct Section {
    std::size_t number = 0; ///< In the file's section table.
    bool isCode = false;
    bool isWritable = false;
    std::size_t alignment = 1; ///< A power of two.
    std::size_t size = 0;
    std::string_view contents; ///< Empty if the section starts as zeros.
    std::vector<Relocation> relocations;
  };

  /// The code and data. Unwind tables are left out, since nothing throws through a kernel.
  std::vector<Section> sections;
  Symbol entry; ///< `cpuEntrySymbol`, in a section of code.
};

/// The result points into `file`. Throws InputError for a file that is damaged or of another kind.
ElfObject readElfObject(std::string_view file);

/// Throws InputError unless `file` is a 64-bit ELF file, for any machine, that holds all of its
/// section table and its program table.
void checkElfTables(std::string_view file);

} // namespace tiletune::inline runtime_host
