#include "runtime/emulator/machine/EncodedTensorMap.h"

#include "runtime/emulator/machine/Faults.h"

namespace tiletune::inline runtime_emulator_machine {

EncodedTensorMap EncodedTensorMap::of(const TensorMap &map, Address buffer) {
  const auto require = [](bool holds, const char *rule) {
    if (!holds)
      failKernel(std::string("the driver refuses a tensor map unless ") + rule);
  };
  const std::size_t rank = map.sizes.size();
  require(rank >= 1 && rank <= mostDimensions && map.box.size() == rank &&
              map.strides.size() + 1 == rank,
          "it has one to five dimensions");
  EncodedTensorMap encoded{.mark = validMark, .base = buffer + map.offsetBytes};
  encoded.rank = rank;
  encoded.swizzleBytes = map.swizzleBytes;
  require(encoded.base % 16 == 0, "its address is a multiple of 16");
  for (std::size_t i = 0; i < rank; ++i) {
    require(map.sizes[i] > 0 && map.sizes[i] <= std::int64_t{1} << 32, "its sizes are 1 to 2^32");
    require(map.box[i] > 0 && map.box[i] <= 256, "the sides of its box are 1 to 256");
    require(i == 0 || (map.strides[i - 1] % 16 == 0 && map.strides[i - 1] >> 40 == 0),
            "its strides are multiples of 16 bytes, below 2^40");
    encoded.sizes[i] = map.sizes[i];
    encoded.strides[i] = i == 0 ? map.elementBytes : map.strides[i - 1];
    encoded.box[i] = map.box[i];
  }
  const std::int64_t rowBytes = map.box[0] * map.elementBytes;
  require(rowBytes % 16 == 0, "the rows of its box are multiples of 16 bytes");
  require(map.swizzleBytes == 0 || rowBytes <= map.swizzleBytes,
          "the rows of its box are no longer than its swizzle");
  return encoded;
}

} // namespace tiletune::inline runtime_emulator_machine
