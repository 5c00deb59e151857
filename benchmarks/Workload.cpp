#include "benchmarks/Workload.h"

#include "core/Error.h"
#include "core/Process.h"
#include "runtime/Elements.h"

#include <fmt/format.h>

#include <cmath>
#include <random>

namespace tiletune {
namespace {

using Shape = std::vector<std::int64_t>;

/// The operands' shapes; none for a space that is not known here.
std::vector<Shape> shapesOf(const Workload &work) {
  const auto n = [&](const char *name) { return work.size(name); };
  if (work.space == "copy3d")
    return {{n("D0"), n("D1"), n("D2")}, {n("D0"), n("D1"), n("D2")}};
  if (work.space == "pad")
    return {{n("D0"), n("D1")}, {n("LOW") + n("D0") + n("HIGH"), n("LOW") + n("D1") + n("HIGH")}};
  if (work.space == "transpose")
    return {{n("D0"), n("D1")}, {n("D1"), n("D0")}};
  if (work.space == "pack")
    return {{n("D0"), n("D1")},
            {((n("D0") - 1) / n("P0")) + 1, ((n("D1") - 1) / n("P1")) + 1, n("P0"), n("P1")}};
  if (work.space == "reduce")
    return {{n("D0"), n("D1")}, {n(n("AXIS") == 1 ? "D0" : "D1")}};
  if (work.space == "matmul")
    return {{n("M"), n("K")}, {n("K"), n("N")}, {n("M"), n("N")}};
  if (work.space == "conv2d")
    return {{n("N"), n("H"), n("W"), n("C")},
            {n("R"), n("S"), n("C"), n("F")},
            {n("N"), ((n("H") - (n("R") % 2)) / n("STRIDE")) + 1,
             ((n("W") - (n("S") % 2)) / n("STRIDE")) + 1, n("F")}};
  return {};
}

/// The right value of one element of the output, from the definition.
class Definition {
public:
  Definition(const Workload &work, std::size_t element)
      : work(work), i(work.operands.back().shape) {
    for (std::size_t d = i.size(); d-- > 0; element /= work.operands.back().shape[d])
      i[d] = static_cast<std::int64_t>(element) % i[d];
  }

  double value() const {
    if (work.space == "pad")
      return at(0, {i[0] - work.size("LOW"), i[1] - work.size("LOW")});
    if (work.space == "transpose")
      return at(0, {i[1], i[0]});
    if (work.space == "pack")
      return at(0, {(i[0] * work.size("P0")) + i[2], (i[1] * work.size("P1")) + i[3]});
    if (work.space == "reduce")
      return reduction();
    if (work.space == "matmul")
      return product();
    return work.space == "conv2d" ? convolution() : at(0, i);
  }

private:
  /// Zero outside the operand.
  double at(std::size_t operand, const Shape &indices) const {
    const Operand &array = work.operands[operand];
    std::size_t offset = 0;
    for (std::size_t d = 0; d < indices.size(); ++d) {
      if (indices[d] < 0 || indices[d] >= array.shape[d])
        return 0;
      offset = (offset * array.shape[d]) + indices[d];
    }
    return readElement(array.type, &work.data[operand][offset * sizeOf(array.type)]);
  }

  double reduction() const {
    const bool sums = lookup(work.problem, "OP")->string() == "sum";
    const std::int64_t axis = work.size("AXIS");
    double total = sums ? 0 : -HUGE_VAL;
    for (std::int64_t k = 0; k < work.operands[0].shape[axis]; ++k) {
      const double term = at(0, axis == 1 ? Shape{i[0], k} : Shape{k, i[0]});
      total = sums ? total + term : std::max(total, term);
    }
    return total;
  }

  double product() const {
    double sum = at(2, i);
    for (std::int64_t k = 0; k < work.operands[0].shape[1]; ++k)
      sum += at(0, {i[0], k}) * at(1, {k, i[1]});
    return sum;
  }

  double convolution() const {
    const Shape &filter = work.operands[1].shape;
    const std::int64_t top = (i[1] * work.size("STRIDE")) - (filter[0] / 2);
    const std::int64_t left = (i[2] * work.size("STRIDE")) - (filter[1] / 2);
    double sum = 0;
    for (std::int64_t r = 0; r < filter[0]; ++r)
      for (std::int64_t s = 0; s < filter[1]; ++s)
        for (std::int64_t c = 0; c < filter[2]; ++c)
          sum += at(0, {i[0], top + r, left + s, c}) * at(1, {r, s, c, i[3]});
    return sum;
  }

  const Workload &work;
  Shape i;
};

/// The data lie within -1 and 1, so 0.01 is far below one term, and far above rounding. Tensor
/// cores round toward zero, so their error grows with the number of terms times the sum's size.
double toleranceOf(const Workload &work) {
  if (work.space == "matmul")
    return std::max(0.01, std::ldexp(std::pow(work.size("K"), 1.5), -26));
  const Value *op = lookup(work.problem, "OP");
  return work.multiplies() || (op && op->string() == "sum") ? 0.01 : 0;
}

/// A prime number of random elements, over and over, which is quick and lines up with no shape.
std::vector<std::byte> randomContents(const Operand &operand, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(isFloat(operand.type) ? -1 : -100,
                                                 isFloat(operand.type) ? 1 : 100);
  std::vector<std::byte> bytes(operand.bytes());
  const std::size_t period = std::min(bytes.size(), 1000003 * sizeOf(operand.type));
  for (std::size_t i = 0; i < period; i += sizeOf(operand.type))
    writeElement(operand.type, &bytes[i], uniform(random));
  for (std::size_t i = period; i < bytes.size(); i += period)
    std::copy_n(bytes.begin(), std::min(period, bytes.size() - i), &bytes[i]);
  return bytes;
}

void addOperands(Workload &work) {
  const ElementType type =
      parseElementType(lookup(work.problem, "T")->string()).value_or(ElementType::F32);
  for (const Shape &shape : shapesOf(work))
    work.operands.push_back({Operand::Kind::Buffer, type, shape});
  if ((work.multiplies() || work.space == "reduce") && sizeOf(type) < 4)
    work.operands.back().type = isFloat(type) ? ElementType::F32 : ElementType::I32;
  for (const Operand &operand : work.operands) {
    work.data.push_back(randomContents(operand, work.data.size()));
    work.bytes += static_cast<double>(operand.bytes());
  }
}

} // namespace

void Workload::check(Bytes output, const std::string &who) const {
  const Operand &result = operands.back();
  std::mt19937_64 random(1);
  for (std::size_t sample = 0; sample < 200; ++sample) {
    const std::size_t element =
        sample < 2 ? sample * (result.elements() - 1) : random() % result.elements();
    const double right = Definition(*this, element).value();
    const double found = readElement(result.type, &output[element * sizeOf(result.type)]);
    if (std::isnan(found) || std::abs(found - right) > toleranceOf(*this))
      throw EnvironmentError(
          fmt::format("{}: {} gives {} for element {}, not {}", label, who, found, element, right));
  }
}

void Workload::compare(Bytes ours, Bytes theirs, const std::string &who) const {
  const ElementType type = operands.back().type;
  for (std::size_t i = 0; i < ours.size(); i += sizeOf(type))
    if (const double gap = readElement(type, &ours[i]) - readElement(type, &theirs[i]);
        std::isnan(gap) || std::abs(gap) > toleranceOf(*this))
      throw EnvironmentError(fmt::format("{}: {} and the winner differ by {} in element {}", label,
                                         who, gap, i / sizeOf(type)));
}

std::vector<Workload> loadWorkloads(const Filter &filter) {
  const std::string path = environmentVariable("TUNE_DB").value_or("tune.db");
  Database database(path, Database::Mode::Read);
  std::vector<Workload> all;
  forEachWinner(database, filter, [&](const TrialReport &winner) {
    Workload work{winner.study.space, winner.study.space, winner.study.problem};
    if (!winner.trial.time || shapesOf(work).empty())
      return;
    for (const Binding &binding : work.problem)
      work.label += (&binding == work.problem.data() ? ":" : ",") + binding.value.text();
    work.kernel = loadKernel(database, winner.trial.kernel);
    work.storedTime = winner.trial.median();
    addOperands(work);
    all.push_back(std::move(work));
  });
  if (all.empty())
    throw InputError(fmt::format("{} has no such {} winner of a shipped space; tune one first",
                                 path, filter.target));
  return all;
}

} // namespace tiletune
