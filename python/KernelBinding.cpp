#include "python/KernelBinding.h"

#include "core/Json.h"
#include "core/Kernel.h"
#include "python/OpenMp.h"
#include "runtime/device/Elements.h"
#include "tuner/Tuner.h"

#include <nlohmann/json.hpp>

#include <cstring>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

namespace nb = nanobind;

namespace tiletune::inline python {
namespace {

using Array = nb::ndarray<nb::ro>;

void *pointerTo(std::uintptr_t address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

nb::dlpack::dtype dlpackTypeOf(ElementType type) {
  using enum nb::dlpack::dtype_code;
  nb::dlpack::dtype_code code = isFloat(type) ? Float : Int;
  if (type == ElementType::I1 || type == ElementType::BF16)
    code = type == ElementType::I1 ? Bool : Bfloat;
  if (isFloat(type) && sizeOf(type) == 1)
    code = type == ElementType::F8E5M2 ? Float8_E5M2 : Float8_E4M3FN;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * sizeOf(type)), 1};
}

/// Whether a kernel can use `array` as it is.
bool fits(const Array &array, const Operand &operand, Target target) {
  const int device = target == Target::Cpu ? nb::device::cpu::value : nb::device::cuda::value;
  if (array.dtype() != dlpackTypeOf(operand.type) || array.device_type() != device ||
      array.ndim() != operand.shape.size() ||
      reinterpret_cast<std::uintptr_t>(array.data()) % bufferAlignment != 0)
    return false;
  std::int64_t stride = 1;
  for (std::size_t i = array.ndim(); i-- > 0; stride *= operand.shape[i])
    if (std::cmp_not_equal(array.shape(i), operand.shape[i]) ||
        (operand.shape[i] > 1 && array.stride(i) != stride))
      return false;
  return true;
}

/// The operands of one call.
class Call {
public:
  explicit Call(const CompiledKernel &kernel)
      : pointers(kernel.operands().size()), kernel(kernel), arrays(pointers.size()),
        scalars(pointers.size()) {}

  /// Returns false if a value has to be converted first. None leaves an operand out.
  bool take(const nb::list &values) {
    if (values.size() != pointers.size())
      throw InputError("the kernel has another number of operands");
    for (std::size_t i = 0; i < pointers.size(); ++i)
      if (const nb::object value = values[i]; !value.is_none() && !take(i, value))
        return false;
    for (std::size_t i = 0; i < pointers.size(); ++i)
      for (std::size_t j = 0; j < i; ++j)
        if (conflict(i, j))
          return false;
    return true;
  }

  std::vector<void *> pointers;

private:
  bool take(std::size_t i, nb::handle value) {
    const Operand &operand = kernel.operands()[i];
    if (operand.kind != Operand::Kind::Scalar) {
      if (!nb::try_cast(value, arrays[i], /*convert=*/false) ||
          !fits(arrays[i], operand, kernel.target()))
        return false;
      pointers[i] = const_cast<void *>(arrays[i].data());
      return true;
    }
    pointers[i] = &scalars[i];
    if (!isFloat(operand.type))
      return nb::try_cast(value, scalars[i]);
    double number = 0;
    const bool isNumber = nb::try_cast(value, number);
    writeElement(operand.type, static_cast<std::byte *>(pointers[i]), number);
    return isNumber;
  }

  bool conflict(std::size_t i, std::size_t j) const {
    if (!arrays[i].is_valid() || !arrays[j].is_valid())
      return false;
    const Operand &first = kernel.operands()[i];
    const Operand &second = kernel.operands()[j];
    const auto a = reinterpret_cast<std::uintptr_t>(pointers[i]);
    const auto b = reinterpret_cast<std::uintptr_t>(pointers[j]);
    return arrays[i].device_id() != arrays[j].device_id() ||
           ((!first.isReadOnly || !second.isReadOnly) && a < b + second.bytes() &&
            b < a + first.bytes());
  }

  const CompiledKernel &kernel;
  std::vector<Array> arrays;
  std::vector<std::int64_t> scalars;
};

/// With `threads` above 0, the loops run on that many of OpenMP's.
bool run(const CompiledKernel &kernel, const nb::list &values, bool prepares,
         std::uintptr_t workspace, std::uintptr_t stream, int threads) {
  Call call(kernel);
  if (!call.take(values))
    return false;
  const nb::gil_scoped_release unlocked;
  setParallelFor(onOpenMpThreads(threads));
  if (prepares)
    kernel.prepare(call.pointers, pointerTo(workspace));
  else
    kernel.runPrepared(call.pointers, pointerTo(workspace), pointerTo(stream));
  return true;
}

std::string describe(const CompiledKernel &kernel) {
  Json operands = Json::array();
  for (const Operand &operand : kernel.operands())
    operands.push_back({{"type", nameOf(operand.type)},
                        {"shape", operand.shape},
                        {"is_scalar", operand.kind == Operand::Kind::Scalar},
                        {"is_result", operand.kind == Operand::Kind::Result},
                        {"is_read_only", operand.isReadOnly},
                        {"is_constant", operand.isConstant},
                        {"is_batched", !operand.batchName.empty()}});
  return dumpJson({{"target", nameOf(kernel.target())},
                   {"operands", operands},
                   {"results", kernel.results()},
                   {"workspace_bytes", kernel.workspaceBytes()},
                   {"problem", toJson(kernel.problem())},
                   {"time_us", kernel.time().count()},
                   {"packs", kernel.packsConstants()}});
}

/// A hash of all of a small array on the host, and of evenly spaced samples of a large one.
std::size_t fingerprint(const Array &array) {
  constexpr std::size_t samples = 32;
  constexpr std::size_t sampleBytes = 32;
  if (array.device_type() != nb::device::cpu::value || array.size() == 0)
    return 0;
  std::size_t bytes = array.itemsize();
  for (std::size_t i = 0; i < array.ndim(); ++i)
    bytes += (array.shape(i) - 1) * std::max<std::int64_t>(0, array.stride(i)) * array.itemsize();
  const auto *data = static_cast<const char *>(array.data());
  const std::hash<std::string_view> hash;
  if (bytes <= 4 * samples * sampleBytes)
    return hash({data, bytes});
  std::array<char, samples * sampleBytes> taken{};
  for (std::size_t i = 0; i < samples; ++i)
    std::memcpy(&taken.at(i * sampleBytes), data + ((bytes - sampleBytes) * i / (samples - 1)),
                sampleBytes);
  return hash({taken.data(), taken.size()});
}

} // namespace

void bindKernel(nb::module_ &module) {
  nb::class_<CompiledKernel>(module, "Kernel").def("describe", describe).def("run", run);
  module.def("address",
             [](const Array &array) { return reinterpret_cast<std::uintptr_t>(array.data()); });
  module.def("fingerprint", fingerprint);
  module.def("find_openmp", findOpenMp);
}

} // namespace tiletune::inline python
