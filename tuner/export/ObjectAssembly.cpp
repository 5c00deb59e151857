#include "tuner/export/ObjectAssembly.h"

#include "runtime/host/ElfObject.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tiletune::inline tuner_export {
namespace {

/// In the order of ElfObject::Relocation::Kind.
constexpr std::array relocationNames = {"64", "PC32", "PLT32", "GOTPCREL"};
constexpr std::size_t bytesPerLine = 20;

class AssemblyWriter {
public:
  AssemblyWriter(const ElfObject &object, const std::string &entry,
                 const std::map<std::string, std::string> &imports)
      : object(object), entry(entry), imports(imports) {}

  std::vector<std::string> write() {
    for (const ElfObject::Section &section : object.sections)
      addSection(section);
    lines.insert(lines.end(), {".globl " + entry, ".hidden " + entry,
                               fmt::format(".set {}, {}", entry, addressOf(object.entry))});
    return std::move(lines);
  }

private:
  std::string labelOf(const ElfObject::Section &section) const {
    return fmt::format(".L{}_{}", entry, section.number);
  }

  std::string addressOf(const ElfObject::Symbol &symbol) const {
    if (symbol.section)
      return fmt::format("{}+{}", labelOf(object.sections[*symbol.section]), symbol.offset);
    return imports.contains(symbol.name) ? imports.at(symbol.name) : symbol.name;
  }

  void addSection(const ElfObject::Section &section) {
    const char *data = section.isWritable ? ".data" : ".rodata";
    lines.push_back(fmt::format(".pushsection {}", section.isCode ? ".text" : data));
    lines.push_back(fmt::format(".balign {}", std::max<std::size_t>(64, section.alignment)));
    lines.push_back(labelOf(section) + ":");
    if (section.contents.size() < section.size)
      lines.push_back(fmt::format(".zero {}", section.size));
    for (std::size_t i = 0; i < section.contents.size(); i += bytesPerLine) {
      const std::string_view row = section.contents.substr(i, bytesPerLine);
      lines.push_back(fmt::format(
          ".byte {}", fmt::join(std::vector<unsigned char>(row.begin(), row.end()), ",")));
    }
    for (const ElfObject::Relocation &relocation : section.relocations)
      lines.push_back(fmt::format(".reloc {}+{}, R_X86_64_{}, {}{:+}", labelOf(section),
                                  relocation.offset,
                                  relocationNames.at(static_cast<std::size_t>(relocation.kind)),
                                  addressOf(relocation.symbol), relocation.addend));
    lines.emplace_back(".popsection");
  }

  const ElfObject &object;
  const std::string &entry;
  const std::map<std::string, std::string> &imports;
  std::vector<std::string> lines;
};

} // namespace

std::vector<std::string> objectToAssembly(const std::string &object, const std::string &entry,
                                          const std::map<std::string, std::string> &imports) {
  const ElfObject parsed = readElfObject(object);
  return AssemblyWriter(parsed, entry, imports).write();
}

} // namespace tiletune::inline tuner_export
