// The lanes' roles are those of the PTX ISA.

#include "runtime/emulator/WarpIntrinsics.h"

#include "runtime/device/Elements.h"
#include "runtime/emulator/TensorCore.h"

#include <algorithm>
#include <map>
#include <optional>
#include <regex>

namespace tiletune::inline runtime_emulator {
namespace {

constexpr int laneMask = int{warpSize} - 1;

/// The arguments are the mask, the value, the distance or lane, and the segment's bounds.
void shuffle(const Lanes &lanes, char mode) {
  std::array<std::uint64_t, warpSize> values{};
  for (unsigned lane = 0; lane < warpSize; ++lane)
    values.at(lane) = lanes[lane] ? lanes[lane][1] : UINT32_MAX;
  for (int lane = 0; lane < int{warpSize}; ++lane) {
    Slots slots = lanes[lane];
    if (!slots)
      continue;
    const int operand = slotAs<int>(slots[2]) & laneMask;
    const int segment = (slotAs<int>(slots[3]) >> 8) & laneMask;
    const int bound = (lane & segment) | (slotAs<int>(slots[3]) & laneMask & ~segment);
    int source = (lane & segment) | (operand & ~segment);
    if (mode == 'u' || mode == 'd')
      source = lane + (mode == 'u' ? -operand : operand);
    else if (mode == 'b')
      source = lane ^ operand;
    const bool inside = mode == 'u' ? source >= bound : source <= bound;
    slots[0] = values.at(inside ? source : lane);
    slots[1] = inside ? 1 : 0;
  }
}

using Combine = std::uint32_t (*)(std::uint32_t, std::uint32_t);

/// Gives every lane the combination of all lanes' `argument`; for a ballot, each shifted to its
/// lane.
WarpIntrinsic reduction(Combine combine, int argument, bool ballot = false) {
  const auto apply = [=](const Lanes &lanes) {
    std::optional<std::uint32_t> total;
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      if (!lanes[lane])
        continue;
      const std::uint32_t value = slotAs<std::uint32_t>(lanes[lane][argument])
                                  << (ballot ? lane : 0);
      total = total ? combine(*total, value) : value;
    }
    for (Slots slots : lanes)
      if (slots)
        slots[0] = total.value_or(0);
  };
  return {apply, 1 - argument};
}

WarpIntrinsic findReduction(std::string_view name) {
  using U = std::uint32_t;
  const std::map<std::string_view, Combine> combines = {
      {"add", [](U a, U b) { return a + b; }},
      {"and", [](U a, U b) { return a & b; }},
      {"or", [](U a, U b) { return a | b; }},
      {"xor", [](U a, U b) { return a ^ b; }},
      {"umin", [](U a, U b) { return std::min(a, b); }},
      {"umax", [](U a, U b) { return std::max(a, b); }},
      {"min", [](U a, U b) { return static_cast<U>(std::min<int>(a, b)); }},
      {"max", [](U a, U b) { return static_cast<U>(std::max<int>(a, b)); }}};
  if (name == "vote.all.sync" || name == "vote.any.sync" || name == "vote.ballot.sync")
    return reduction(combines.at(name == "vote.all.sync" ? "and" : "or"), 1,
                     name == "vote.ballot.sync");
  constexpr std::string_view prefix = "redux.sync.";
  if (name.starts_with(prefix) && combines.contains(name.substr(prefix.size())))
    return reduction(combines.at(name.substr(prefix.size())), 0);
  return {};
}

/// Lanes 8i to 8i+7 point to the rows of matrix i. Each lane gets two neighbours of each matrix.
void loadMatrices(const Lanes &lanes, unsigned count, bool transposed) {
  std::array<std::array<std::uint16_t, 8>, warpSize> rows{};
  for (unsigned lane = 0; lane < 8 * count; ++lane)
    std::memcpy(rows.at(lane).data(), slotAs<const void *>(lanes[lane][0]), sizeof rows[0]);
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    for (unsigned matrix = 0; matrix < count; ++matrix) {
      const auto element = [&](unsigned along) -> std::uint64_t {
        return transposed ? rows.at((8 * matrix) + along).at(lane / 4)
                          : rows.at((8 * matrix) + (lane / 4)).at(along);
      };
      lanes[lane][matrix] = element(2 * (lane % 4)) | (element((2 * (lane % 4)) + 1) << 16U);
    }
  }
}

/// D = A * B + C, with A of m x k and B of k x 8.
struct MatrixProduct {
  std::size_t m;
  std::size_t k;
  ElementType input;
  ElementType accumulator;
  int capability = 0;

  /// The `index`th of the elements that are packed into the registers from `first` on.
  static std::byte *elementAt(Slots first, std::size_t index, ElementType type) {
    const std::size_t perRegister = std::max<std::size_t>(1, 4 / sizeOf(type));
    return reinterpret_cast<std::byte *>(first + (index / perRegister)) +
           (index % perRegister * sizeOf(type));
  }

  double factorAt(Slots first, std::size_t index) const {
    // tf32 has the layout of a float, and its lowest 13 bits are ignored.
    if (input == ElementType::F32)
      return slotAs<float>(first[index] & ~std::uint64_t{0x1fff});
    return readElement(input, elementAt(first, index, input));
  }

  void operator()(const Lanes &lanes) const {
    const std::size_t packed = std::max<std::size_t>(1, 4 / sizeOf(input));
    const std::size_t countA = m * k / warpSize;
    const std::size_t countB = 8 * k / warpSize;
    const TensorCore core(input, accumulator, k, capability);
    std::array<Factors, 16> a;
    std::array<Factors, 8> b;
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      const auto depth = [&](std::size_t i, std::size_t step) {
        return (packed * ((lane % 4) + (4 * step))) + (i % packed);
      };
      for (std::size_t i = 0; i < countA; ++i)
        a[(lane / 4) + (8 * (i / packed % 2))].set(depth(i, i / packed / 2),
                                                   factorAt(lanes[lane], i), input);
      for (std::size_t i = 0; i < countB; ++i)
        b[lane / 4].set(depth(i, i / packed), factorAt(lanes[lane] + (countA / packed), i), input);
    }
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      std::array<double, 4> totals{};
      for (std::size_t i = 0; i < m / 4; ++i) {
        const auto &row = a[(lane / 4) + (8 * (i / 2))];
        const auto &column = b[(2 * (std::size_t{lane} % 4)) + (i % 2)];
        totals[i] = core.accumulate(
            readElement(accumulator,
                        elementAt(lanes[lane] + ((countA + countB) / packed), i, accumulator)),
            row, column);
      }
      for (std::size_t i = 0; i < m / 4; ++i)
        writeElement(accumulator, elementAt(lanes[lane], i, accumulator), totals[i]);
    }
  }
};

WarpIntrinsic findMatrixProduct(std::string name, int capability) {
  using enum ElementType;
  const std::map<std::string, MatrixProduct> products = {
      {"m16n8k8.row.col.f16.f16", {16, 8, F16, F16}},
      {"m16n8k16.row.col.f16.f16", {16, 16, F16, F16}},
      {"m16n8k8.row.col.f32.f32", {16, 8, F16, F32}},
      {"m16n8k16.row.col.f32.f32", {16, 16, F16, F32}},
      {"m16n8k8.row.col.bf16", {16, 8, BF16, F32}},
      {"m16n8k16.row.col.bf16", {16, 16, BF16, F32}},
      {"m16n8k4.row.col.tf32", {16, 4, F32, F32}},
      {"m16n8k8.row.col.tf32", {16, 8, F32, F32}},
      {"m8n8k4.row.col.f64", {8, 4, F64, F64}},
      {"m8n8k16.row.col.satfinite.s8", {8, 16, I8, I32}},
      {"m16n8k16.row.col.satfinite.s8", {16, 16, I8, I32}},
      {"m16n8k32.row.col.satfinite.s8", {16, 32, I8, I32}}};
  name.erase(0, std::string_view("mma.").size());
  if (!products.contains(name))
    return {};
  MatrixProduct product = products.at(name);
  product.capability = capability;
  return {product};
}

} // namespace

WarpIntrinsic findWarpIntrinsic(std::string_view name, int capability) {
  static const std::regex shuffles(R"(shfl\.sync\.(up|down|bfly|idx)\.[if]32p?)");
  static const std::regex loads(
      R"(ldmatrix\.sync\.aligned\.m8n8\.x([124])(\.trans)?\.b16(\.p\d)?)");
  const std::string text(name);
  std::smatch match;
  if (std::regex_match(text, match, shuffles))
    return {[mode = match.str(1)[0]](const Lanes &lanes) { shuffle(lanes, mode); }, 0};
  if (std::regex_match(text, match, loads)) {
    const auto count = static_cast<unsigned>(std::stoi(match[1]));
    return {[count, transposed = match[2].matched](const Lanes &lanes) {
              loadMatrices(lanes, count, transposed);
            },
            -1, 8 * count};
  }
  return name.starts_with("mma.") ? findMatrixProduct(text, capability) : findReduction(name);
}

} // namespace tiletune::inline runtime_emulator
