// Loads, stores and atomics.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Warp.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Wide = std::uint64_t;
constexpr std::size_t mostBytes = 32;

/// Takes the modifiers that choose among caches, and those of the memory model. Returns whether the
/// access is atomic.
bool takeOrdering(Decoder &decoder) {
  decoder.take("nc");
  decoder.takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  while (decoder.takeStartingWith("L1::") || decoder.takeStartingWith("L2::"))
    ;
  decoder.takeOneOf({"cta", "cluster", "gpu", "sys"});
  decoder.takeOneOf({"weak", "volatile"});
  return decoder.takeOneOf({"relaxed", "acquire", "release", "acq_rel"}).has_value();
}

/// The first guess of a compare-and-swap loop is a plain load, and a stale one does no harm.
bool guessesForSwap(const Decoder &decoder) {
  const auto placeOf = [](const PtxStatement &statement) {
    const bool has = statement.operands.size() > 1 && !statement.operands[1].parts.empty();
    return has ? std::pair(statement.operands[1].parts[0].name, statement.operands[1].parts[0].bits)
               : std::pair<std::string, Wide>();
  };
  // The loop follows closely.
  const std::vector<PtxStatement> &all = decoder.function.statements;
  const auto next = all.begin() + (&decoder.statement - all.data());
  return std::any_of(
      next, next + std::min<std::ptrdiff_t>(all.end() - next, 200), [&](const PtxStatement &other) {
        return other.opcode.starts_with("atom") && other.opcode.find(".cas") != std::string::npos &&
               placeOf(other) == placeOf(decoder.statement);
      });
}

MemoryAccess describe(Decoder &decoder, AccessKind kind, StateSpace space, std::size_t bytes) {
  Decoder::check(bytes <= mostBytes && std::has_single_bit(bytes));
  decoder.noteAccess(space, bytes);
  decoder.symbols.code.hasAtomics |= kind == AccessKind::Atomic && space <= StateSpace::Global;
  return {kind, bytes, bytes, decoder.site()};
}

std::size_t takeCount(Decoder &decoder) {
  const std::optional<std::size_t> vector = decoder.takeOneOf({"v2", "v4", "v8"});
  return vector ? 2U << *vector : 1;
}

template <typename T>
Action load(const Slots &targets, MemoryOperand place, MemoryAccess access) {
  return [=](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) {
      const std::byte *from = warp.reach(warp.addressOf(place, lane), access, lane);
      for (const Slot slot : targets) {
        T value;
        std::memcpy(&value, std::exchange(from, from + sizeof value), sizeof value);
        warp.registers.set(slot, lane,
                           static_cast<Wide>(value)); // NOLINT(bugprone-signed-char-misuse)
      }
    });
    return true;
  };
}

void decodeLoad(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  const MemoryOperand place = decoder.address(1, decoder.takeSpace());
  const bool isAtomic = takeOrdering(decoder) || guessesForSwap(decoder);
  const Slots targets = decoder.targets(0);
  Decoder::check(targets.size() == takeCount(decoder));
  const MemoryAccess access = describe(decoder, isAtomic ? AccessKind::Atomic : AccessKind::Read,
                                       place.space, type.bytes() * targets.size());
  const auto makers =
      type.isSigned()
          ? std::array{load<std::int8_t>, load<std::int16_t>, load<std::int32_t>, load<Wide>}
          : std::array{load<std::uint8_t>, load<std::uint16_t>, load<std::uint32_t>, load<Wide>};
  decoder.act(makers.at(std::countr_zero(type.bytes()))(targets, place, access));
}

template <typename T>
Action store(const Slots &sources, MemoryOperand place, MemoryAccess model) {
  return [=](Warp &warp, LaneMask lanes) {
    std::array<T, mostBytes / sizeof(T)> values;
    MemoryAccess access = model;
    access.value =
        model.kind == AccessKind::Write ? std::as_bytes(std::span(values)).data() : nullptr;
    forLanes(lanes, [&](unsigned lane) {
      for (std::size_t i = 0; i < sources.size(); ++i)
        values[i] = static_cast<T>(warp.registers.get(sources[i], lane));
      std::byte *to = warp.reach(warp.addressOf(place, lane), access, lane);
      for (std::size_t i = 0; i < sources.size(); ++i)
        std::memcpy(to + (i * sizeof(T)), &values[i], sizeof(T));
    });
    return true;
  };
}

void decodeStore(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  const MemoryOperand place = decoder.address(0, decoder.takeSpace());
  const AccessKind kind = takeOrdering(decoder) ? AccessKind::Atomic : AccessKind::Write;
  const Slots sources = decoder.sources(1, type);
  Decoder::check(sources.size() == takeCount(decoder));
  const MemoryAccess access = describe(decoder, kind, place.space, type.bytes() * sources.size());
  constexpr std::array makers{store<std::uint8_t>, store<std::uint16_t>, store<std::uint32_t>,
                              store<Wide>};
  decoder.act(makers.at(std::countr_zero(type.bytes()))(sources, place, access));
}

Wide addFloats(Wide a, Wide b, ValueType type) {
  if (type.isWide())
    return toWord(fromWord<double>(a) + fromWord<double>(b));
  if (!type.format)
    return toWord(fromWord<float>(a) + fromWord<float>(b));
  const auto add = [&](unsigned shift) {
    return type.format->encode(type.format->decode(a >> shift) + type.format->decode(b >> shift));
  };
  return add(0) | (type.isPair ? add(type.bits) << type.bits : 0);
}

enum class Update : std::uint8_t {
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
  Exchange,
  Swap,
  Increment,
  Decrement
};

Wide updated(Update update, ValueType type, Wide old, Wide given, Wide replacement) {
  const Wide sign = type.isSigned() ? Wide{1} << (type.bits - 1) : 0;
  switch (update) {
  case Update::Add:
    return type.isFloat() ? addFloats(old, given, type) : old + given;
  case Update::Min:
    return std::min(old ^ sign, given ^ sign) ^ sign;
  case Update::Max:
    return std::max(old ^ sign, given ^ sign) ^ sign;
  case Update::And:
    return old & given;
  case Update::Or:
    return old | given;
  case Update::Xor:
    return old ^ given;
  case Update::Exchange:
    return given;
  case Update::Swap:
    return old == given ? replacement : old;
  case Update::Increment:
    return old >= given ? 0 : old + 1;
  case Update::Decrement:
    break;
  }
  return old == 0 || old > given ? given : old - 1;
}

void decodeAtomic(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  const std::optional<std::size_t> found =
      decoder.takeOneOf({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  Decoder::check(found && (found == 0 || !type.isFloat()));
  const auto update = static_cast<Update>(found.value_or(0));
  takeOrdering(decoder);
  decoder.take("noftz");
  const std::size_t at = decoder.name() == "atom" ? 1 : 0;
  const MemoryOperand place = decoder.address(at, decoder.takeSpace());
  const MemoryAccess access = describe(decoder, AccessKind::Atomic, place.space, type.bytes());
  const Slot given = decoder.source(at + 1, type);
  const Slot replacement = update == Update::Swap ? decoder.source(at + 2, type) : given;
  const Slot result =
      at == 1 ? decoder.target(decoder.operand(0)) : decoder.symbols.temporary(true);
  const Wide mask = ~Wide() >> (64 - (8 * access.bytes));
  decoder.act([=](Warp &warp, LaneMask lanes) {
    Registers &registers = warp.registers;
    forLanes(lanes, [&](unsigned lane) {
      std::byte *memory = warp.reach(warp.addressOf(place, lane), access, lane);
      Wide old = 0;
      std::memcpy(&old, memory, access.bytes);
      const Wide next = updated(update, type, old, registers.get(given, lane) & mask,
                                registers.get(replacement, lane));
      std::memcpy(memory, &next, access.bytes);
      registers.set(result, lane, old);
    });
    return true;
  });
}

} // namespace

void addMemoryAccesses(InstructionTable &table) {
  table["ld"] = table["ldu"] = decodeLoad;
  table["st"] = decodeStore;
  table["atom"] = table["red"] = decodeAtomic;
}

} // namespace tiletune::inline runtime_emulator_instructions
