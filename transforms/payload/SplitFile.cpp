#include "transforms/payload/SplitFile.h"

#include "llvm/ADT/StringExtras.h"

namespace tiletune::inline transforms_payload {

std::vector<Source> splitSource(const Source &source) {
  std::vector<Source> parts = {{source.name}};
  std::size_t lines = 0;
  for (const llvm::StringRef line : llvm::split(source.text, '\n')) {
    ++lines;
    if (line.trim() == "// -----")
      parts.push_back({source.name, std::string(lines, '\n')});
    else
      parts.back().text.append(line).push_back('\n');
  }
  return parts;
}

} // namespace tiletune::inline transforms_payload
