// The matrix instructions of one warp. Each waits for all 32 lanes.

#include "runtime/emulator/instructions/Fragments.h"
#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Warp.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Row = std::array<std::uint16_t, 8>;

/// Lanes 8i to 8i+7 point to the rows of matrix i. Each lane has two neighbours of each matrix.
class MatrixMove {
public:
  explicit MatrixMove(Decoder &decoder)
      : loads(decoder.name() == "ldmatrix"), isTransposed(decoder.take("trans")),
        place(decoder.address(loads ? 1 : 0, decoder.takeSpace())),
        slots(loads ? decoder.targets(0) : decoder.sources(1, wordType)), site(decoder.site()) {
    decoder.require({"sync", "aligned", "m8n8", "b16"});
    Decoder::check(slots.size() == 1U << decoder.takeOneOf({"x1", "x2", "x4"}).value_or(0));
  }

  bool operator()(Warp &warp, LaneMask lanes) const {
    if (lanes != allLanes)
      return false;
    std::array<Row, warpSize> rows; // NOLINT(*-member-init)
    const auto reach = [&](unsigned lane, AccessKind kind, const void *value) {
      return warp.reach(
          warp.addressOf(place, lane),
          {kind, sizeof(Row), sizeof(Row), site, static_cast<const std::byte *>(value)}, lane);
    };
    for (unsigned lane = 0; loads && lane < 8 * slots.size(); ++lane)
      std::memcpy(&rows[lane], reach(lane, AccessKind::Read, nullptr), sizeof(Row));
    for (std::size_t i = 0; i < slots.size(); ++i)
      exchange(warp.registers, slots[i], &rows[8 * i]);
    for (unsigned lane = 0; !loads && lane < 8 * slots.size(); ++lane)
      std::memcpy(reach(lane, AccessKind::Write, &rows[lane]), &rows[lane], sizeof(Row));
    return true;
  }

private:
  void exchange(Registers &registers, Slot slot, Row *matrix) const {
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      const auto element = [&](unsigned half) -> std::uint16_t & {
        const unsigned along = (2 * (lane % 4)) + half;
        return isTransposed ? matrix[along][lane / 4] : matrix[lane / 4][along];
      };
      if (loads) {
        registers.set(slot, lane, element(0) | (std::uint32_t{element(1)} << 16U));
      } else {
        element(0) = static_cast<std::uint16_t>(registers.get(slot, lane));
        element(1) = static_cast<std::uint16_t>(registers.get(slot, lane) >> 16U);
      }
    }
  }

  bool loads;
  bool isTransposed;
  MemoryOperand place;
  Slots slots;
  std::size_t site;
};

/// D = A * B + C
void decodeMultiply(Decoder &decoder) {
  decoder.require({"sync", "aligned", "row", "col"});
  const MatrixShape shape = takeShape(decoder);
  const std::array types = {decoder.takeType(), decoder.takeType(), decoder.takeType(),
                            decoder.takeType()};
  const bool saturates = decoder.take("satfinite");
  const Slots d = decoder.targets(0);
  const Slots a = decoder.sources(1, types[1]);
  const Slots b = decoder.sources(2, types[2]);
  const Slots c = decoder.sources(3, types[3]);
  const auto holds = [](const Slots &slots, std::size_t elements, ValueType type) {
    return elements > 0 && !type.isPair &&
           slots.size() * warpSize * (type.isWide() ? 64 : 32) == elements * type.bits;
  };
  const bool isTensorFloat = types[1].kind == ValueType::Kind::TensorFloat;
  Decoder::check((shape.m == 8 || shape.m == 16) && shape.n == 8 && shape.k <= 32 &&
                 std::has_single_bit(shape.k) && types[1].bits == types[2].bits &&
                 (types[1].bits != 32 || isTensorFloat) && types[0].bits == types[3].bits &&
                 types[0].bits >= 16 && (!types[1].isFloat() || types[1].bits != 8) &&
                 holds(a, shape.m * shape.k, types[1]) && holds(b, shape.n * shape.k, types[2]) &&
                 holds(c, shape.m * shape.n, types[3]) && holds(d, shape.m * shape.n, types[0]));
  decoder.act([=, left = Factors(types[1], shape.m, shape.k),
               right = Factors(types[2], shape.n, shape.k),
               capability = decoder.symbols.capability](Warp &warp, LaneMask lanes) mutable {
    if (lanes != allLanes)
      return false;
    std::array<double, 128> storage; // NOLINT(*-member-init)
    const std::span sums = std::span(storage).first(shape.m * shape.n);
    readFactors(warp.registers, a, left);
    readFactors(warp.registers, b, right);
    readSums(warp.registers, c, types[3], sums);
    multiplyOnTensorCores(left, right, sums, types[0], capability);
    writeSums(warp.registers, d, types[0], sums, saturates);
    return true;
  });
}

} // namespace

void addMatrices(InstructionTable &table) {
  table["ldmatrix"] =
      table["stmatrix"] = [](Decoder &decoder) { decoder.act(MatrixMove(decoder)); };
  table["mma"] = decodeMultiply;
}

} // namespace tiletune::inline runtime_emulator_instructions
