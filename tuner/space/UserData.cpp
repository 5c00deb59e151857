#include "tuner/space/UserData.h"

#include "core/Digest.h"
#include "core/Error.h"
#include "core/StridedCopy.h"
#include "core/Text.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_space {
namespace {

std::vector<Formula> splitAtExpressions(const JsonField &field,
                                        const ArraySource::ParseExpression &parse) {
  const std::string text = field.string();
  std::vector<Formula> parts;
  std::size_t next = 0;
  for (std::size_t open = 0; (open = text.find("${", next)) != std::string::npos;) {
    const std::size_t close = text.find('}', open);
    if (close == std::string::npos)
      field.fail("a ${ is not closed");
    parts.emplace_back(field.place(), Value(text.substr(next, open - next)));
    parts.push_back(parse(text.substr(open + 2, close - open - 2)));
    next = close + 1;
  }
  parts.emplace_back(field.place(), Value(text.substr(next)));
  return parts;
}

std::string join(const std::vector<Formula> &parts, std::span<const Value> values) {
  std::string text;
  for (const Formula &part : parts)
    text += part.evaluate(values).text();
  return text;
}

[[noreturn]] void fail(const UserArray &data, const std::string &message) {
  throw InputError(data.place + ": " + message);
}

int operandOfResult(const Signature &signature, std::size_t number, const UserArray &data) {
  if (!signature.results.empty() && number >= signature.results.size())
    fail(data, fmt::format("the payload has no result {}; its results are counted from 0, and "
                           "there are {}",
                           number, signature.results.size()));
  if (!signature.results.empty())
    return signature.results[number];
  if (number >= signature.operands.size() ||
      signature.operands[number].kind != Operand::Kind::Buffer)
    fail(data, "the payload returns nothing, so a key here is the position of a memref that it "
               "writes");
  return static_cast<int>(number);
}

void checkFit(const UserArray &data, const Operand &operand, const std::string &what) {
  const Array &array = *data.array;
  if (array.type != operand.type)
    fail(data, fmt::format("{} has the element type {}, but {} has {}; convert the array",
                           data.name(), nameOf(array.type), what, nameOf(operand.type)));
  const std::vector<std::int64_t> &shape = operand.view ? operand.view->shape : operand.shape;
  if (array.shape != shape)
    fail(data, fmt::format("{} has the shape [{}], but {} has [{}]", data.name(),
                           fmt::join(array.shape, ", "), what, fmt::join(shape, ", ")));
}

OperandData contentsOf(const UserArray &data, const Signature &signature, int index) {
  const Operand &operand = signature.operands.at(index);
  if (!operand.view)
    return {index, data.name(), data.array->bytes};
  std::string buffer(operand.bytes(), '\0');
  scatter(data.array->bytes, operand.type, *operand.view, buffer);
  return {index, data.name(), std::move(buffer)};
}

} // namespace

std::string UserArray::name() const {
  return file.tensor.empty() ? file.path : fmt::format("'{}' in {}", file.tensor, file.path);
}

ArraySource::ArraySource(const JsonField &field, std::filesystem::path folder,
                         const ParseExpression &parse)
    : place(field.place()), folder(std::move(folder)),
      fileParts(splitAtExpressions(field.at("file"), parse)) {
  if (const std::optional<JsonField> tensor = field.find("tensor"))
    tensorParts = splitAtExpressions(*tensor, parse);
}

std::filesystem::path ArraySource::path(std::span<const Value> values) const {
  return folder / join(fileParts, values);
}

UserArray ArraySource::read(std::span<const Value> values) const {
  const std::filesystem::path file = path(values);
  const std::optional<std::string> tensor =
      tensorParts ? std::optional(join(*tensorParts, values)) : std::nullopt;
  UserArray data{place, {file.string(), tensor.value_or("")}};
  try {
    data.array = std::make_shared<Array>(readArray(file, tensor));
  } catch (const InputError &error) {
    fail(data, error.what());
  }
  const auto &[type, shape, bytes] = *data.array;
  data.file.digest = digest({nameOf(type), fmt::format("{}", fmt::join(shape, "x")), bytes});
  return data;
}

void UserData::checkAgainst(const Signature &signature) const {
  std::size_t bytes = 0;
  const auto check = [&](const UserArray &data, const Operand &operand, const std::string &what) {
    checkFit(data, operand, what);
    if (bytes += operand.bytes(); bytes > maxArrayBytes)
      fail(data,
           fmt::format("with {}, the problem's arrays take {}, which is over the limit of {} "
                       "MiB; tune on generated data, or on a smaller problem",
                       data.name(), formatBytes(static_cast<double>(bytes)), maxArrayBytes >> 20U));
  };
  for (const auto &[position, data] : given)
    check(data, signature.operands.at(position), fmt::format("argument {}", position));
  for (const auto &[number, data] : expected)
    check(data, signature.operands.at(operandOfResult(signature, number, data)),
          fmt::format("{} {}", signature.results.empty() ? "argument" : "result", number));
}

void UserData::addTo(Prepare &request) const {
  const Signature &signature = request.signature;
  for (const auto &[position, data] : given)
    request.given.push_back(contentsOf(data, signature, static_cast<int>(position)));
  for (const auto &[number, data] : expected)
    request.expected.push_back(
        contentsOf(data, signature, operandOfResult(signature, number, data)));
}

} // namespace tiletune::inline tuner_space
