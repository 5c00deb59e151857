#include "tuner/space/ArrayReader.h"

#include "core/Error.h"
#include "core/StridedCopy.h"
#include "core/Text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <utility>

namespace tiletune::inline tuner_space {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view npyMagic = "\x93NUMPY";
constexpr std::size_t maxHeaderBytes = 100'000'000;

struct TypeName {
  std::string_view numpy;
  std::string_view safetensors;
  ElementType type;
};

/// NumPy has no bf16 or f8E4M3FN of its own, and saves those of ml_dtypes as opaque bytes.
constexpr auto typeNames = std::to_array<TypeName>({{"b1", "BOOL", ElementType::I1},
                                                    {"i1", "I8", ElementType::I8},
                                                    {"u1", "U8", ElementType::I8},
                                                    {"i2", "I16", ElementType::I16},
                                                    {"u2", "U16", ElementType::I16},
                                                    {"i4", "I32", ElementType::I32},
                                                    {"u4", "U32", ElementType::I32},
                                                    {"i8", "I64", ElementType::I64},
                                                    {"u8", "U64", ElementType::I64},
                                                    {"f2", "F16", ElementType::F16},
                                                    {"V2", "BF16", ElementType::BF16},
                                                    {"f4", "F32", ElementType::F32},
                                                    {"f8", "F64", ElementType::F64},
                                                    {"V1", "F8_E4M3", ElementType::F8E4M3FN},
                                                    {"f1", "F8_E5M2", ElementType::F8E5M2}});

/// How the files that are taken for arrays start, and what to do about each.
constexpr auto otherFormats = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"version https://git-lfs", "this is a Git LFS pointer, not the data; run `git lfs pull`"},
     {"PK\x03\x04", "this is a zip archive, such as a NumPy .npz or a PyTorch .pt file; save the "
                    "array with numpy.save or safetensors"},
     {"\x80", "this is a pickle, which is never loaded since it can run code; save the array with "
              "numpy.save or safetensors"},
     {"\x1f\x8b", "the file is gzipped; unpack it"},
     {"\x89HDF", "this is an HDF5 file; save the array with numpy.save or safetensors"},
     {"GGUF", "this is a GGUF file; save the array with numpy.save or safetensors"}});

std::uint64_t littleEndian(std::string_view bytes) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

/// What follows `key` and its colon in the text of a Python dictionary; empty if it is not there.
std::string_view valueOf(std::string_view dictionary, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const std::size_t found = dictionary.find(fmt::format("{0}{1}{0}", quote, key));
    if (found == std::string_view::npos)
      continue;
    const std::string_view rest = trim(dictionary.substr(found + key.size() + 2));
    return rest.starts_with(':') ? trim(rest.substr(1)) : "";
  }
  return "";
}

/// Reads the tuple of integers at the start of `text`.
std::optional<std::vector<std::int64_t>> parseTuple(std::string_view text) {
  if (!text.starts_with('('))
    return std::nullopt;
  std::vector<std::int64_t> numbers;
  for (text = trim(text.substr(1)); !text.starts_with(')');) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), numbers.emplace_back());
    if (error != std::errc())
      return std::nullopt;
    // Python 2 wrote 3L.
    text.remove_prefix(std::min(text.find_first_not_of("L, ", end - text.data()), text.size()));
  }
  return numbers;
}

void toRowMajor(Array &array) {
  // Column-major data is the row-major data of the transpose.
  StridedView transposed;
  std::int64_t stride = 1;
  for (auto extent = array.shape.rbegin(); extent != array.shape.rend(); stride *= *extent++) {
    transposed.shape.push_back(*extent);
    transposed.strides.push_back(stride);
  }
  std::string reordered(array.bytes.size(), '\0');
  scatter(array.bytes, array.type, transposed, reordered);
  array.bytes = std::move(reordered);
}

class ArrayReader {
public:
  explicit ArrayReader(const std::filesystem::path &path) : name(path.string()) {
    std::error_code error;
    if (!std::filesystem::exists(path, error) && !error)
      throw InputError(name + " does not exist; paths are relative to the space file");
    if (!std::filesystem::is_regular_file(path, error) && !error)
      fail("this is not a regular file; name a .npy or a .safetensors file");
    file.open(path, std::ios::binary);
    if (!file)
      throw InputError("cannot read " + name + ": " + systemErrorText());
    fileBytes = std::filesystem::file_size(path, error);
  }

  Array read(const std::optional<std::string> &tensor) {
    const std::string start = bytesAt(0, std::min<std::uint64_t>(fileBytes, 32));
    if (start.starts_with(npyMagic)) {
      if (tensor)
        fail(R"(a .npy file holds one array, which has no name; leave out "tensor")");
      return readNpy();
    }
    // The length of the header, which is far below 2^32, then its JSON.
    if (start.size() > 8 && start.substr(4, 5) == "\0\0\0\0{"sv)
      return readSafetensors(tensor);
    for (const auto &[magic, complaint] : otherFormats)
      if (start.starts_with(magic))
        fail(complaint);
    fail(start.empty() ? "the file is empty" : "this is neither a .npy nor a .safetensors file");
  }

private:
  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", name, message));
  }

  [[noreturn]] void failOnType(std::string_view type) const {
    fail(fmt::format("the element type '{}' is not supported; use booleans, integers, or floats of "
                     "16, 32 or 64 bits",
                     abbreviate(type, 40)));
  }

  std::string bytesAt(std::uint64_t offset, std::uint64_t count) {
    if (offset > fileBytes || count > fileBytes - offset)
      fail(fmt::format("the file is truncated: it has {} bytes, and needs at least {}", fileBytes,
                       offset + count));
    std::string bytes(count, '\0');
    if (!file.seekg(static_cast<std::streamoff>(offset))
             .read(bytes.data(), static_cast<std::streamsize>(count)))
      throw InputError("cannot read " + name + ": " + systemErrorText());
    return bytes;
  }

  /// Reads the length at `offset` and the header after it, and moves `offset` past both.
  std::string readHeader(std::uint64_t &offset, std::size_t lengthBytes) {
    const std::uint64_t length = littleEndian(bytesAt(offset, lengthBytes));
    if (length > maxHeaderBytes)
      fail("the header is damaged");
    offset += lengthBytes + length;
    return bytesAt(offset - length, length);
  }

  std::size_t bytesOf(const Array &array) const {
    auto bytes = static_cast<double>(sizeOf(array.type));
    for (const std::int64_t extent : array.shape) {
      if (extent < 1)
        fail(fmt::format("the shape [{}] has no elements", fmt::join(array.shape, ", ")));
      bytes *= static_cast<double>(extent);
    }
    if (bytes > maxArrayBytes)
      fail(fmt::format("the array is over the limit of {} MiB; tune on generated data, or on a "
                       "smaller problem",
                       maxArrayBytes >> 20U));
    return static_cast<std::size_t>(bytes);
  }

  void readElements(Array &array, std::uint64_t offset) {
    array.bytes = bytesAt(offset, bytesOf(array));
    if (array.type == ElementType::I1)
      for (char &byte : array.bytes)
        byte = byte == 0 ? 0 : 1;
  }

  ElementType parseDescriptor(std::string_view text) const {
    if (text.starts_with('[') || text.starts_with('{'))
      fail("this is a structured array, with named fields; save one of its fields");
    const std::size_t end = text.empty() ? std::string_view::npos : text.find(text[0], 1);
    if (end == std::string_view::npos)
      fail("the header is damaged");
    const std::string_view descriptor = text.substr(1, end - 1);
    const std::string_view code = descriptor.substr(descriptor.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code.starts_with('O'))
      fail("this is a pickled array of Python objects, which is never loaded since it can run "
           "code; save an array of numbers");
    const auto *known = std::ranges::find(typeNames, code, &TypeName::numpy);
    if (known == typeNames.end())
      failOnType(descriptor);
    if (descriptor.starts_with('>') && sizeOf(known->type) > 1)
      fail(fmt::format("the byte order is big-endian ('{}'), not little-endian; save the array "
                       "after .astype('<{}')",
                       descriptor, code));
    return known->type;
  }

  Array readNpy() {
    const int version = static_cast<unsigned char>(bytesAt(npyMagic.size(), 2)[0]);
    if (version < 1 || version > 3)
      fail(fmt::format("this is version {} of the .npy format; versions 1 to 3 are read", version));
    std::uint64_t offset = npyMagic.size() + 2;
    const std::string header = readHeader(offset, version == 1 ? 2 : 4);
    Array array{parseDescriptor(valueOf(header, "descr"))};
    const std::optional<std::vector<std::int64_t>> shape = parseTuple(valueOf(header, "shape"));
    const std::string_view isColumnMajor = valueOf(header, "fortran_order");
    if (!shape || !(isColumnMajor.starts_with("True") || isColumnMajor.starts_with("False")))
      fail("the header is damaged");
    array.shape = *shape;
    readElements(array, offset);
    if (isColumnMajor.starts_with("True"))
      toRowMajor(array);
    return array;
  }

  const nlohmann::json &findTensor(const nlohmann::json &header,
                                   const std::optional<std::string> &tensor) const {
    std::vector<std::string> names;
    for (const auto &item : header.items())
      if (item.key() != "__metadata__")
        names.push_back(item.key());
    if (!tensor)
      fail(R"(name one of its tensors under "tensor": )" +
           abbreviate(fmt::format("{}", fmt::join(names, ", ")), 300));
    if (std::ranges::find(names, *tensor) == names.end())
      fail(fmt::format("it has no tensor '{}'{}", *tensor, suggestion(*tensor, names)));
    return header.at(*tensor);
  }

  Array readSafetensors(const std::optional<std::string> &tensor) try {
    std::uint64_t offset = 0;
    const auto header = nlohmann::json::parse(readHeader(offset, 8));
    const nlohmann::json &entry = findTensor(header, tensor);
    const auto type = entry.at("dtype").get<std::string>();
    const auto *known = std::ranges::find(typeNames, type, &TypeName::safetensors);
    if (known == typeNames.end())
      failOnType(type);
    Array array{known->type, entry.at("shape").get<std::vector<std::int64_t>>()};
    const auto [begin, end] = entry.at("data_offsets").get<std::array<std::int64_t, 2>>();
    if (begin < 0 || end < begin || std::cmp_not_equal(end - begin, bytesOf(array)))
      fail("the header is damaged: the tensor's offsets do not fit its shape and type");
    readElements(array, offset + begin);
    return array;
  } catch (const nlohmann::json::exception &) {
    fail("the header is damaged");
  }

  std::string name;
  std::ifstream file;
  std::uint64_t fileBytes = 0;
};

} // namespace

Array readArray(const std::filesystem::path &path, const std::optional<std::string> &tensor) {
  return ArrayReader(path).read(tensor);
}

} // namespace tiletune::inline tuner_space
