#pragma once

// PTX text as a tree. The parser knows the grammar, and no instruction.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline runtime_ptx {

struct PtxOperand {
  enum class Kind : std::uint8_t {
    Name, ///< A register, variable, function or label, plus the offset in `bits`.
    Integer,
    Single, ///< `bits` are those of a float.
    Double,
    Address, ///< [a], or [map, {x, y}].
    List,    ///< {a, b}, (a, b) or a|b.
  };
  Kind kind = Kind::Name;
  std::string name;
  std::uint64_t bits = 0;
  bool isNegated = false; ///< Of a predicate.
  std::vector<PtxOperand> parts;
};

struct PtxStatement {
  std::string opcode; ///< With its modifiers.
  std::vector<PtxOperand> operands;
  PtxOperand guard; ///< Without a name if there is none.
  std::size_t scope = 0;
};

struct PtxVariable {
  std::string space; ///< As in "reg" or "shared".
  std::string name;
  std::uint64_t elementBytes = 0;
  std::uint64_t bytes = 0; ///< 0 for an array of unknown size.
  std::uint64_t alignment = 1;
  std::uint64_t registers = 0; ///< The N of %r<N>.
  std::string contents;        ///< As far as they are given.
};

/// What is declared between a pair of braces.
struct PtxScope {
  std::size_t parent = 0;
  std::map<std::string, PtxVariable> variables;
  std::map<std::string, std::size_t> labels; ///< The statement that follows each.
  std::map<std::string, std::vector<PtxOperand>> branchTargets;
};

struct PtxFunction {
  std::string name;
  bool isKernel = false;
  std::vector<PtxVariable> parameters;
  std::vector<PtxVariable> results;
  /// Those before the body, as in "maxntid".
  std::map<std::string, std::vector<std::uint64_t>> directives;
  std::vector<PtxScope> scopes; ///< The body first. None for a declaration.
  std::vector<PtxStatement> statements;
};

struct PtxModule {
  std::string target;
  std::map<std::string, PtxVariable> variables;
  std::map<std::string, PtxFunction> functions;
};

/// Throws InputError, which names the line.
PtxModule parsePtx(std::string_view text);

/// The parts of an opcode or a directive between its dots.
std::vector<std::string> wordsOf(std::string_view text);

} // namespace tiletune::inline runtime_ptx
