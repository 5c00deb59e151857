#pragma once

#include "core/Json.h"

#include <optional>

namespace tiletune::inline core_io {

/// A part of a user's JSON that knows its place. Each accessor throws an InputError that starts
/// with the place if the part is of another kind.
class JsonField {
public:
  JsonField(const Json &json, std::string file) : json(&json), file(std::move(file)) {}
  /// For a part that is at `path` in its file.
  JsonField(const Json &json, std::string file, std::string path)
      : json(&json), file(std::move(file)), path(std::move(path)) {}

  /// As in "matmul.json: constraints[2]".
  std::string place() const { return path.empty() ? file : file + ": " + path; }
  [[noreturn]] void fail(const std::string &message) const;
  /// Its key in the object that holds it.
  const std::string &key() const { return name; }

  bool isNumber() const;
  bool isString() const;
  bool isList() const;
  bool isObject() const;

  std::string string() const;
  double number() const;
  /// With whole floats as integers.
  Value value() const;
  std::vector<JsonField> items() const;
  std::vector<JsonField> members() const;
  /// Nothing if the key is missing or null.
  std::optional<JsonField> find(const std::string &key) const;
  /// Throws if the key is missing or null.
  JsonField at(const std::string &key) const;
  void allowOnly(const std::vector<std::string> &keys) const;

private:
  void require(bool satisfied, const char *kind) const;
  JsonField member(const std::string &key, const Json &child) const;

  const Json *json;
  std::string file;
  std::string path;
  std::string name;
};

} // namespace tiletune::inline core_io
