#include "tuner/export/KernelAppendix.h"

#include "core/Digest.h"
#include "core/Error.h"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include <fstream>

namespace tiletune::inline tuner_export {
namespace {

constexpr std::string_view heading =
    "/* The same kernels, for tiletune's loadExport and tiletune.load:";
constexpr std::size_t bytesPerLine = 50;

} // namespace

std::string writeKernelAppendix(const std::vector<PackagedKernel> &kernels) {
  const std::string bytes = dumpPackagedKernels(kernels);
  std::string text = fmt::format("\n{}\n{}\n", heading, digest({bytes}));
  for (std::size_t i = 0; i < bytes.size(); i += bytesPerLine)
    text += boost::algorithm::hex(bytes.substr(i, bytesPerLine)) + "\n";
  return text + "*/\n";
}

std::vector<PackagedKernel> readKernelAppendix(const std::filesystem::path &source) {
  std::ifstream file(source);
  if (!file)
    throw InputError(fmt::format("cannot read {}: {}", source.string(), systemErrorText()));
  std::string word;
  while (std::getline(file, word) && !word.starts_with(heading)) {
  }
  std::string expected;
  if (!(file >> expected))
    throw InputError(source.string() + " does not end with kernels to load; write it with this "
                                       "version's `tune export --format library`");
  std::string bytes;
  try {
    while (file >> word && word != "*/")
      bytes += boost::algorithm::unhex(word);
  } catch (const boost::algorithm::hex_decode_error &) {
    bytes.clear();
  }
  if (digest({bytes}) != expected)
    throw InputError(source.string() + " is damaged; export it again");
  return parsePackagedKernels(bytes);
}

} // namespace tiletune::inline tuner_export
