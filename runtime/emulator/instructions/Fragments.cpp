#include "runtime/emulator/instructions/Fragments.h"

#include <regex>

namespace tiletune::inline runtime_emulator_instructions {
namespace {

/// Where lane 0 has its `index`th sum. Each further lane has it two places on.
std::size_t placeOf(std::size_t index) { return (index / 2 * 2 * warpSize) + (index % 2); }

} // namespace

MatrixShape takeShape(Decoder &decoder) {
  static const std::regex form(R"((\d\d?)n(\d{1,3})k(\d\d?))");
  const std::string text = decoder.takeStartingWith("m").value_or("");
  std::smatch match;
  Decoder::check(text.size() < 10 && std::regex_match(text, match, form));
  return {std::stoul(match[1]), std::stoul(match[2]), std::stoul(match[3])};
}

void readFactors(const Registers &registers, const Slots &slots, Factors &factors) {
  const std::size_t strips = factors.values.size() / factors.depth / Factors::strip;
  const std::size_t bytes = factors.type.isWide() ? 8 : 4;
  const std::size_t perRow = 4 * bytes / factors.type.bytes();
  std::array<std::byte, 32> row{};
  for (std::size_t i = 0; i < slots.size(); ++i) {
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      const std::uint64_t word = registers.get(slots[i], lane);
      std::memcpy(&row[lane % 4 * bytes], &word, sizeof word);
      if (lane % 4 == 3)
        factors.read(std::span(row).first(4 * bytes), (Factors::strip * (i % strips)) + (lane / 4),
                     i / strips * perRow, true);
    }
  }
}

void readSums(Registers &registers, const Slots &slots, ValueType type, std::span<double> sums) {
  for (std::size_t i = 0; i < sums.size() / warpSize; ++i) {
    const auto readAll = [&](Slot slot, const auto &convert) {
      for (unsigned lane = 0; lane < warpSize; ++lane)
        sums[placeOf(i) + (2 * std::size_t{lane})] = convert(registers.get(slot, lane));
    };
    if (type.format)
      readAll(slots[i / 2],
              [&](std::uint32_t pair) { return type.format->decode(pair >> (i % 2 * 16)); });
    else if (type.isWide())
      readAll(slots[i], [](std::uint64_t word) { return fromWord<double>(word); });
    else if (type.isFloat())
      readAll(slots[i], [](std::uint32_t word) { return fromWord<float>(word); });
    else
      readAll(slots[i], [](std::uint32_t word) { return fromWord<std::int32_t>(word); });
  }
}

void writeSums(Registers &registers, const Slots &slots, ValueType type,
               std::span<const double> sums, bool saturates) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const auto writeAll = [&](std::size_t index, const auto &convert) {
      for (unsigned lane = 0; lane < warpSize; ++lane)
        registers.set(slots[i], lane, convert(&sums[placeOf(index) + (2 * std::size_t{lane})]));
    };
    if (type.format)
      writeAll(2 * i, [&](const double *pair) {
        return type.format->encode(pair[0]) | (type.format->encode(pair[1]) << 16U);
      });
    else if (type.isWide())
      writeAll(i, [](const double *sum) { return toWord(*sum); });
    else if (type.isFloat())
      writeAll(i, [](const double *sum) { return toWord(static_cast<float>(*sum)); });
    else
      writeAll(i, [&](const double *sum) {
        return static_cast<std::int64_t>(saturates ? std::clamp<double>(*sum, INT32_MIN, INT32_MAX)
                                                   : *sum);
      });
  }
}

} // namespace tiletune::inline runtime_emulator_instructions
