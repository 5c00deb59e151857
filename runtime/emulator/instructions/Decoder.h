#pragma once

#include "runtime/emulator/instructions/LaneFunctions.h"
#include "runtime/emulator/instructions/Symbols.h"
#include "runtime/emulator/instructions/ValueType.h"

namespace tiletune::inline runtime_emulator_instructions {

using Slots = std::vector<Slot>;

/// Turns one statement into steps. A modifier that is not taken makes the statement unknown, so
/// none is ever ignored by accident. Throws UnknownStatement.
class Decoder {
public:
  Decoder(Symbols &symbols, const PtxFunction &function, const PtxStatement &statement);

  Symbols &symbols;
  const PtxFunction &function;
  const PtxStatement &statement;

  /// The opcode without its modifiers.
  const std::string &name() const { return words.front(); }
  bool take(std::string_view modifier);
  /// The position in `modifiers` of one that the statement has.
  std::optional<std::size_t> takeOneOf(std::initializer_list<std::string_view> modifiers);
  /// The rest of the first modifier that starts so.
  std::optional<std::string> takeStartingWith(std::string_view prefix);
  void require(std::initializer_list<std::string_view> modifiers);
  ValueType takeType();
  StateSpace takeSpace();
  /// .rn, .rz, .rm or .rp, each followed by `suffix`, as a mode of <cfenv>.
  std::optional<int> takeRounding(const std::string &suffix = "");
  void requireAllTaken() const { check(words.size() == 1); }
  static void check(bool isKnown) {
    if (!isKnown)
      throw UnknownStatement();
  }

  std::size_t operandCount() const { return statement.operands.size(); }
  const PtxOperand &operand(std::size_t index) const;
  /// The parts of an operand that is a list, or else the operand alone.
  std::span<const PtxOperand> elementsOf(std::size_t index) const;
  std::uint64_t integerAt(std::size_t index) const;
  /// A slot of the type's width.
  Slot source(const PtxOperand &operand, ValueType type);
  Slot source(std::size_t index, ValueType type) { return source(operand(index), type); }
  Slots sources(std::size_t index, ValueType type);
  /// The slot of a register that an action writes, whatever its width.
  Slot target(const PtxOperand &operand);
  Slots targets(std::size_t index);
  MemoryOperand address(std::size_t index, StateSpace space);
  /// Tells the race detectors of an access of that size.
  void noteAccess(StateSpace space, std::size_t bytes);
  std::size_t site() const { return symbols.code.statements.size() - 1; }

  Slot constant(std::uint64_t value, bool isWide = false) {
    return symbols.constant(value, isWide);
  }
  /// Computes `Lambda`, which has no captures, in each lane. A source of the wrong width is cut or
  /// extended with zeros.
  template <typename Lambda, typename... Sources>
  Slot apply(Lambda, Sources... slots) {
    using Function = Lanewise<Lambda>;
    static_assert(Function::areSourcesWide.size() == sizeof...(Sources));
    return compute(Function::run, Function::isResultWide, std::array{slots...},
                   Function::areSourcesWide);
  }
  Slot compute(LaneFunction run, bool isResultWide, std::span<const Slot> slots,
               std::span<const bool> areWide);
  /// Has the last step round so.
  Slot rounded(Slot result, int mode);
  Slot withWidth(Slot value, bool isWide, bool isSigned = false);
  /// Writes a register. If `value` is the result of the last step, it is not valid afterwards.
  void assign(const PtxOperand &operand, Slot value, bool isSigned = false);
  void assign(Slot value) { assign(operand(0), value); }
  void copy(Slot to, Slot value);

  Step &addStep(Step::Kind kind);
  void act(Action action) { addStep(Step::Kind::Act).action = std::move(action); }

private:
  Symbols::Symbol symbolOf(const PtxOperand &operand);
  Slot addressOf(const Symbols::Symbol &symbol, std::uint64_t offset, bool isWide);

  std::vector<std::string> words;
  std::optional<Slot> guard;
  std::size_t firstStep;
};

/// What decodes each opcode, by its name without modifiers.
using InstructionTable = std::map<std::string, void (*)(Decoder &), std::less<>>;

} // namespace tiletune::inline runtime_emulator_instructions
