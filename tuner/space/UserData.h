#pragma once

// The user's own inputs and expected results, from the files that a space names.

#include "core/Protocol.h"
#include "core/io/JsonField.h"
#include "tuner/space/ArrayReader.h"
#include "tuner/space/Formula.h"

#include <map>
#include <memory>

namespace tiletune::inline tuner_space {

/// An array that has been read for one problem.
struct UserArray {
  std::string place; ///< In the space file.
  ArrayFile file;
  std::shared_ptr<const Array> array;

  /// The file, with the tensor's name if it has one.
  std::string name() const;
};

/// The keys "file" and "tensor" of a space file. Both may have `${expression}` in them.
class ArraySource {
public:
  using ParseExpression = std::function<Formula(const std::string &)>;

  /// `field` is the object with those keys. Throws InputError.
  ArraySource(const JsonField &field, std::filesystem::path folder, const ParseExpression &parse);

  // These get a problem's values, and throw InputError.
  std::filesystem::path path(std::span<const Value> values) const;
  UserArray read(std::span<const Value> values) const;

private:
  std::string place;
  std::filesystem::path folder;
  std::vector<Formula> fileParts;
  std::optional<std::vector<Formula>> tensorParts;
};

struct UserData {
  std::map<std::size_t, UserArray> given;    ///< By argument.
  std::map<std::size_t, UserArray> expected; ///< By result, or by argument if there are no results.

  /// Throws InputError unless each array has the type and the shape of its operand.
  void checkAgainst(const Signature &signature) const;
  /// Fills `given` and `expected` of a request whose signature has passed that check.
  void addTo(Prepare &request) const;
};

} // namespace tiletune::inline tuner_space
