#include "runtime/emulator/instructions/Instructions.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Word = std::uint32_t;
using Wide = std::uint64_t;

Wide lowBits(Word count) { return count >= 64 ? ~Wide() : (Wide{1} << count) - 1; }

/// Extended to 64 bits by its type.
Slot wideSource(Decoder &decoder, std::size_t index, ValueType type) {
  Decoder::check(type.bits >= 32);
  return decoder.withWidth(decoder.source(index, type), true, type.isSigned());
}

Slot word(Decoder &decoder, std::size_t index) { return decoder.source(index, wordType); }

Slot extract(Decoder &decoder, ValueType type, Slot position, Slot length) {
  return decoder.apply(
      [](Wide a, Word first, Word count, bool isSigned) {
        first &= 0xffU;
        count &= 0xffU;
        const Wide above = isSigned && static_cast<std::int64_t>(a) < 0 ? ~Wide() : 0;
        const Wide field = first >= 64 ? above : (a >> first) | (above & ~lowBits(64 - first));
        const bool isNegative = isSigned && count > 0 && ((field >> std::min(count - 1, 63U)) & 1U);
        return (field & lowBits(count)) | (isNegative ? ~lowBits(count) : 0);
      },
      wideSource(decoder, 1, type), position, length, decoder.constant(type.isSigned() ? 1 : 0));
}

void decodeExtract(Decoder &decoder) {
  decoder.assign(extract(decoder, decoder.takeType(), word(decoder, 2), word(decoder, 3)));
}

/// .wrap takes a number modulo 32, and .clamp holds it at 32.
Slot limited(Decoder &decoder, std::size_t index, bool wraps) {
  return wraps ? decoder.apply([](Word a) { return a & 31U; }, word(decoder, index))
               : decoder.apply([](Word a) { return std::min(a, 32U); }, word(decoder, index));
}

bool takeWrap(Decoder &decoder) { return decoder.takeOneOf({"wrap", "clamp"}) == 0; }

void decodeExtend(Decoder &decoder) {
  const Slot length = limited(decoder, 2, takeWrap(decoder));
  decoder.assign(extract(decoder, decoder.takeType(), decoder.constant(0), length));
}

void decodeInsert(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  decoder.assign(decoder.apply(
      [](Wide field, Wide base, Word first, Word count) {
        first &= 0xffU;
        const Wide mask = first >= 64 ? 0 : lowBits(count & 0xffU) << first;
        return (base & ~mask) | ((field << (first & 63U)) & mask);
      },
      wideSource(decoder, 1, type), wideSource(decoder, 2, type), word(decoder, 3),
      word(decoder, 4)));
}

void decodeMask(Decoder &decoder) {
  decoder.require({"b32"});
  const bool wraps = takeWrap(decoder);
  decoder.assign(decoder.apply([](Word first, Word count) { return lowBits(count) << first; },
                               limited(decoder, 1, wraps), limited(decoder, 2, wraps)));
}

void decodeFunnelShift(Decoder &decoder) {
  decoder.require({"b32"});
  const bool isLeft = decoder.takeOneOf({"l", "r"}) == 0;
  decoder.assign(decoder.apply(
      [](Word low, Word high, Word by, bool left) {
        return static_cast<Word>((low | (Wide{high} << 32U)) >> (left ? 32 - by : by));
      },
      word(decoder, 1), word(decoder, 2), limited(decoder, 3, takeWrap(decoder)),
      decoder.constant(isLeft ? 1 : 0)));
}

void decodePermute(Decoder &decoder) {
  decoder.require({"b32"});
  decoder.assign(decoder.apply(
      [](Word low, Word high, Word choices) {
        Word result = 0;
        for (unsigned i = 0; i < 4; ++i, choices >>= 4U) {
          const Word byte = ((low | (Wide{high} << 32U)) >> (8 * (choices & 7U))) & 0xffU;
          result |= ((choices & 8U) != 0 ? (byte >> 7U) * 0xff : byte) << (8 * i);
        }
        return result;
      },
      word(decoder, 1), word(decoder, 2), word(decoder, 3)));
}

void decodeTruthTable(Decoder &decoder) {
  decoder.require({"b32"});
  decoder.assign(decoder.apply(
      [](Word a, Word b, Word c, Word table) {
        Word result = 0;
        for (unsigned row = 0; row < 8; ++row)
          if (((table >> row) & 1U) != 0)
            result |= (row & 4U ? a : ~a) & (row & 2U ? b : ~b) & (row & 1U ? c : ~c);
        return result;
      },
      word(decoder, 1), word(decoder, 2), word(decoder, 3), word(decoder, 4)));
}

void decodeCount(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  const Slot value = wideSource(decoder, 1, type);
  const Slot bits = decoder.constant(type.bits);
  if (decoder.name() == "popc") {
    decoder.assign(decoder.apply([](Wide a) { return std::popcount(a); }, value));
  } else if (decoder.name() == "clz") {
    decoder.assign(decoder.apply(
        [](Wide a, Word all) { return all - static_cast<Word>(std::bit_width(a)); }, value, bits));
  } else {
    decoder.assign(decoder.apply(
        [](Wide a, Word all, bool isSigned, bool countsFromTop) {
          const Word width = std::bit_width(isSigned && static_cast<std::int64_t>(a) < 0 ? ~a : a);
          return countsFromTop && width > 0 ? all - width : width - 1;
        },
        value, bits, decoder.constant(type.isSigned() ? 1 : 0),
        decoder.constant(decoder.take("shiftamt") ? 1 : 0)));
  }
}

void decodeReverse(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  decoder.assign(decoder.apply(
      [](Wide a, Word bits) {
        Wide result = 0;
        for (Word i = 0; i < bits; ++i)
          result = (result << 1U) | ((a >> i) & 1U);
        return result;
      },
      wideSource(decoder, 1, type), decoder.constant(type.bits)));
}

} // namespace

void addBitFields(InstructionTable &table) {
  table["bfe"] = decodeExtract;
  table["szext"] = decodeExtend;
  table["bfi"] = decodeInsert;
  table["bmsk"] = decodeMask;
  table["shf"] = decodeFunnelShift;
  table["prmt"] = decodePermute;
  table["lop3"] = decodeTruthTable;
  table["popc"] = table["clz"] = table["bfind"] = decodeCount;
  table["brev"] = decodeReverse;
}

} // namespace tiletune::inline runtime_emulator_instructions
