#pragma once

#include <string>
#include <string_view>

namespace tiletune::inline runtime_ptx {

/// Cuts PTX into words, strings and single signs, and skips its comments.
class PtxLexer {
public:
  explicit PtxLexer(std::string_view text) : text(text) { next(); }

  /// Empty at the end of the text.
  std::string_view peek() const { return token; }
  std::string_view next();
  bool take(std::string_view wanted);
  void expect(std::string_view wanted);
  /// The next token, which must be a word.
  std::string word();
  /// Drops the line of the token that `peek` gives.
  void skipLine();
  /// Throws InputError.
  [[noreturn]] void fail(std::string_view wanted) const;

private:
  void skipSpace();
  void skipPast(std::string_view end);

  std::string_view text;
  std::size_t position = 0;
  std::string_view token;
};

} // namespace tiletune::inline runtime_ptx
