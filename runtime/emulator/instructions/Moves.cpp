// Moves between registers, and between the kinds of address.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/instructions/Numbers.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Word = std::uint32_t;
using Wide = std::uint64_t;

Slot pack(Decoder &decoder, std::span<const PtxOperand> parts, ValueType type) {
  if (parts.size() == 1)
    return decoder.source(parts[0], type);
  Decoder::check(std::has_single_bit(parts.size()) && type.bits > 8);
  const ValueType half{ValueType::Kind::Bits, type.bits / 2};
  const Slot lower = pack(decoder, parts.first(parts.size() / 2), half);
  return pairOf(decoder, lower, pack(decoder, parts.last(parts.size() / 2), half), half.bits);
}

void unpack(Decoder &decoder, std::span<const PtxOperand> parts, Slot whole, unsigned bits) {
  if (parts.size() == 1) {
    decoder.assign(parts[0], whole);
    return;
  }
  Decoder::check(std::has_single_bit(parts.size()) && bits > 8);
  unpack(decoder, parts.last(parts.size() / 2), upperHalfOf(decoder, whole, bits / 2), bits / 2);
  unpack(decoder, parts.first(parts.size() / 2), whole, bits / 2);
}

void decodeMove(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  unpack(decoder, decoder.elementsOf(0), pack(decoder, decoder.elementsOf(1), type), type.bits);
}

void decodeConvertAddress(Decoder &decoder) {
  decoder.require({"u64"});
  const StateSpace space =
      decoder.take("shared::cluster") ? StateSpace::Shared : decoder.takeSpace();
  const Address window = decoder.take("to") ? 0 - windowOf(space) : windowOf(space);
  decoder.assign(decoder.apply([](Wide a, Wide b) { return a + b; }, decoder.source(1, wideType),
                               decoder.constant(window, true)));
}

/// The same place in the shared memory of another block of the cluster.
void decodeMapAddress(Decoder &decoder) {
  decoder.take("shared::cluster");
  const ValueType type = decoder.takeType();
  decoder.assign(decoder.apply(
      [](Wide address, Word rank) {
        return (address & ~(Wide{0xff} << rankShift)) | (std::min(rank, 0xffU) << rankShift);
      },
      decoder.source(1, type), decoder.source(2, wordType)));
}

} // namespace

void addMoves(InstructionTable &table) {
  table["mov"] = decodeMove;
  table["cvta"] = decodeConvertAddress;
  table["mapa"] = decodeMapAddress;
}

} // namespace tiletune::inline runtime_emulator_instructions
