#pragma once

#include "core/Value.h"

namespace tiletune::inline tuner_expression {

struct Token {
  enum class Kind : std::uint8_t { Literal, Name, Symbol, End };
  Kind kind = Kind::End;
  std::string_view text; ///< Keywords are symbols.
  std::size_t column = 0;
  Value value;
};

/// Splits an expression; the last token is End. Throws InputError.
std::vector<Token> tokenize(std::string_view text);

} // namespace tiletune::inline tuner_expression
