#pragma once

#include "runtime/emulator/machine/Code.h"
#include "runtime/ptx/Syntax.h"

namespace tiletune::inline runtime_emulator_instructions {

/// Thrown while decoding a statement that the emulator does not know.
struct UnknownStatement : std::exception {
  explicit UnknownStatement(std::string detail = "") : detail(std::move(detail)) {}
  std::string detail; ///< The name at fault, if any.
};

/// Where the module's variables in global memory are.
using GlobalAddresses = std::map<std::string, Address>;

/// Gives the names in one kernel, and in the functions that it calls, their slots, addresses and
/// labels. No function may call itself, since each has one set of them. Throws UnknownStatement.
class Symbols {
public:
  struct Symbol {
    std::optional<StateSpace> space; ///< Nothing for a register.
    Slot slot;
    Address address = 0; ///< Within the space, and for shared memory within the block's.
    std::size_t bytes = 0;
  };

  Symbols(const PtxModule &module, const PtxFunction &kernel, const GlobalAddresses &globals,
          int capability, Code &code);

  Symbol find(const std::string &name, const PtxFunction &function, std::size_t scope);
  Symbol of(const PtxVariable &variable);
  /// The label of a statement. That of the kernel's first one is 0.
  std::uint32_t labelOf(const PtxFunction &function, std::size_t statement);
  std::uint32_t findLabel(const std::string &name, const PtxFunction &function, std::size_t scope);
  std::uint32_t newLabel();
  /// Holds the label that `function` returns to.
  Slot returnLabelOf(const PtxFunction &function);

  Slot constant(std::uint64_t value, bool isWide = false);
  Slot special(SpecialRegister::Kind kind, unsigned axis = 0);
  /// Valid within one statement.
  Slot temporary(bool isWide);
  void beginStatement() { usedTemporaries = {}; }
  bool isTemporary(Slot slot) const;

  const PtxModule &module;
  const int capability; ///< Of the GPU, as in 90.
  Code &code;
  const Slot carry = newSlot(false);

private:
  Slot newSlot(bool isWide) { return {code.slots[isWide ? 1 : 0]++, isWide}; }
  std::optional<Symbol> findIn(const PtxScope &scope, const std::string &name);
  Symbol findSpecial(const std::string &name);
  Address placeInSharedMemory(const PtxVariable &variable);

  const GlobalAddresses &globals;
  std::map<std::pair<const PtxVariable *, std::uint64_t>, Symbol> known;
  std::map<std::pair<const PtxFunction *, std::size_t>, std::uint32_t> labels;
  std::map<const PtxFunction *, Slot> returnLabels;
  std::map<std::pair<std::uint64_t, bool>, Slot> constants;
  std::array<std::vector<Slot>, 2> temporaries;
  std::array<std::size_t, 2> usedTemporaries{};
  Address sharedEnd = 0;
};

} // namespace tiletune::inline runtime_emulator_instructions
