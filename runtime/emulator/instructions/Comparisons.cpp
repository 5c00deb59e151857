#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/instructions/Numbers.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Word = std::uint32_t;

// The four ways in which two values can be related.
constexpr Word less = 1;
constexpr Word equal = 2;
constexpr Word greater = 4;
constexpr Word unordered = 8;

Word takeRelations(Decoder &decoder) {
  constexpr Word ordered = less | equal | greater;
  for (const auto &[word, relations] : {std::pair<std::string, Word>("eq", equal),
                                        {"ne", less | greater},
                                        {"lt", less},
                                        {"lo", less},
                                        {"le", less | equal},
                                        {"ls", less | equal},
                                        {"gt", greater},
                                        {"hi", greater},
                                        {"ge", greater | equal},
                                        {"hs", greater | equal},
                                        {"num", ordered},
                                        {"nan", unordered}}) {
    if (decoder.take(word))
      return relations;
    if (decoder.take(word + "u"))
      return relations | unordered;
  }
  throw UnknownStatement();
}

template <typename T>
Slot relate(Decoder &decoder, Slot x, Slot y, Word relations) {
  return decoder.apply(
      [](T a, T b, Word wanted) {
        const Word found = (Word{a < b} * less) | (Word{a == b} * equal) | (Word{a > b} * greater);
        return Word{((found | (Word{found == 0} * unordered)) & wanted) != 0};
      },
      x, y, decoder.constant(relations));
}

Slot compare(Decoder &decoder, ValueType type, Slot x, Slot y, Word relations) {
  if (type.isFloat())
    return x.isWide ? relate<double>(decoder, x, y, relations)
                    : relate<float>(decoder, x, y, relations);
  if (type.isSigned())
    return x.isWide ? relate<std::int64_t>(decoder, x, y, relations)
                    : relate<std::int32_t>(decoder, x, y, relations);
  return x.isWide ? relate<std::uint64_t>(decoder, x, y, relations)
                  : relate<Word>(decoder, x, y, relations);
}

void decodeSetPredicate(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  const Word relations = takeRelations(decoder);
  const bool flushes = decoder.take("ftz");
  const std::optional<std::size_t> logic = decoder.takeOneOf({"and", "or", "xor"});
  const std::span<const PtxOperand> targets = decoder.elementsOf(0);
  // The second result is of the upper halves of pairs, and else the first one's opposite.
  Slots results;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto side = [&](std::size_t index) {
      const Slot whole = decoder.source(index, type);
      const Slot value = widen(
          decoder, i > 0 && type.isPair ? upperHalfOf(decoder, whole, type.bits) : whole, type);
      return flushes ? flushSubnormal(decoder, value, type) : value;
    };
    Slot result =
        compare(decoder, type, side(1), side(2), i > 0 && !type.isPair ? ~relations : relations);
    if (logic)
      result =
          decoder.apply([](Word a, Word b, Word table) { return (table >> ((a + b) & 3U)) & 1U; },
                        result, decoder.source(3, predicateType),
                        decoder.constant(std::array{0b100, 0b110, 0b010}.at(*logic)));
    results.push_back(result);
  }
  for (std::size_t i = 0; i < targets.size(); ++i)
    decoder.assign(targets[i], results[i]);
}

template <typename U>
Slot select(Decoder &decoder, ValueType type) {
  return decoder.apply([](U a, U b, Word holds) { return b ^ ((a ^ b) & (0 - U{holds})); },
                       decoder.source(1, type), decoder.source(2, type),
                       decoder.source(3, predicateType));
}

void decodeSelect(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  decoder.assign(type.isWide() ? select<std::uint64_t>(decoder, type)
                               : select<Word>(decoder, type));
}

void decodeTest(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  const std::optional<std::size_t> test =
      decoder.takeOneOf({"finite", "infinite", "number", "notanumber"});
  Decoder::check(test && !type.format);
  Slot value = decoder.source(1, type);
  if (!type.isWide())
    value = decoder.apply([](float a) { return double{a}; }, value);
  decoder.assign(
      relate<double>(decoder, decoder.apply([](double a) { return std::abs(a); }, value),
                     decoder.constant(toWord(HUGE_VAL), true),
                     std::array{less, equal, less | equal, unordered}.at(test.value_or(0))));
}

} // namespace

void addComparisons(InstructionTable &table) {
  table["setp"] = decodeSetPredicate;
  table["selp"] = decodeSelect;
  table["testp"] = decodeTest;
}

} // namespace tiletune::inline runtime_emulator_instructions
