#include "tuner/export/Library.h"

#include "ExportTemplates.h"
#include "core/Json.h"
#include "core/TargetTable.h"
#include "core/Text.h"
#include "results/Verification.h"
#include "runtime/host/KernelImports.h"
#include "tuner/export/CText.h"
#include "tuner/export/KernelAppendix.h"
#include "tuner/export/ObjectAssembly.h"
#include "tuner/export/Requirements.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tiletune::inline tuner_export {
namespace {

using Keys = std::map<std::string, std::string>;

/// A member of the struct that names a problem.
struct Field {
  enum class Kind : std::uint8_t { Integer, Real, Text }; ///< Each can hold those before it.

  std::string name;
  std::string identifier;
  Kind kind = Kind::Integer;

  std::string declaration(const std::string &integerType) const {
    const std::array<std::string, 3> types = {integerType + " ", "double ", "const char *"};
    return fmt::format("  {}{};\n", types.at(static_cast<std::size_t>(kind)), identifier);
  }

  std::string literal(const Bindings &problem) const {
    const Value value = lookup(problem, name) ? *lookup(problem, name) : 0;
    if (kind == Kind::Text)
      return cString(value.text());
    return kind == Kind::Real ? fmt::format("{:a}", value.number())
                              : std::to_string(value.integer());
  }

  std::string comparison() const {
    return kind == Kind::Text ? fmt::format(" && a->{0} && !strcmp(a->{0}, b->{0})", identifier)
                              : fmt::format(" && a->{0} == b->{0}", identifier);
  }
};

std::vector<Field> fieldsOf(const std::vector<LibraryKernel> &kernels) {
  std::vector<Field> fields;
  std::set<std::string> taken;
  for (const LibraryKernel &kernel : kernels) {
    for (const auto &[name, value] : kernel.winner.study.problem) {
      auto field = std::ranges::find(fields, name, &Field::name);
      if (field == fields.end()) {
        field = fields.insert(field, {name, cIdentifier(name)});
        while (!taken.insert(field->identifier).second)
          field->identifier += '_';
      }
      if (!value.isInteger())
        field->kind =
            std::max(field->kind, value.isFloat() ? Field::Kind::Real : Field::Kind::Text);
    }
  }
  return fields;
}

std::string kindsOf(const LibraryKernel &kernel) {
  std::string kinds;
  for (const Operand &operand : kernel.operands) {
    const char buffer = operand.bytes() == 0 ? 'e' : 'b';
    kinds += operand.kind == Operand::Kind::Scalar ? 's' : buffer;
  }
  return kinds;
}

/// The problem's name that the library takes any value of; empty if there is none.
std::string batchNameOf(const LibraryKernel &kernel) {
  for (const Operand &operand : kernel.operands)
    if (!operand.batchName.empty() && !infoOf(kernel.machine.target).isGpu)
      return operand.batchName;
  return "";
}

/// The members of `struct variant` that follow its kernel.
std::string describeRoles(const LibraryKernel &kernel, const std::string &batchName) {
  const bool isBatched = !batchName.empty() && batchNameOf(kernel) == batchName;
  std::string roles;
  std::int64_t rows = 0;
  std::vector<std::size_t> rowBytes;
  for (const Operand &operand : kernel.operands) {
    if (operand.isReadOnly)
      roles += operand.isConstant ? 'c' : 'r';
    else
      roles += operand.kind == Operand::Kind::Result ? 'w' : 'm';
    const bool hasRows = isBatched && !operand.batchName.empty();
    rows = hasRows ? operand.shape.at(0) : rows;
    rowBytes.push_back(hasRows ? operand.bytes() / rows : 0);
  }
  rowBytes.push_back(0);
  return fmt::format(R"("{}", {:d}, {:a}, {}, {{{}}})", roles, hasPhases(kernel.kernel.code),
                     kernel.winner.trial.median().count(), rows, fmt::join(rowBytes, ", "));
}

std::string describeOperand(const Operand &operand) {
  if (operand.kind == Operand::Kind::Scalar)
    return std::string(nameOf(operand.type));
  std::string text = fmt::format("{}[{}]", nameOf(operand.type), fmt::join(operand.shape, "]["));
  if (const std::optional<StridedView> &view = operand.view)
    text += fmt::format(" (a view [{}] with strides [{}] from element {})",
                        fmt::join(view->shape, "]["), fmt::join(view->strides, "]["), view->offset);
  return operand.isConstant ? text + " (constant)" : text;
}

std::string summaryOf(const std::vector<LibraryKernel> &kernels) {
  const Study &first = kernels.front().winner.study;
  std::string text = "   " + cComment(fmt::format("{} on {}", first.space, first.device));
  for (const LibraryKernel &kernel : kernels) {
    const TrialReport &winner = kernel.winner;
    std::vector<std::string> operands;
    operands.reserve(kernel.operands.size());
    for (const Operand &operand : kernel.operands)
      operands.push_back(describeOperand(operand));
    text += fmt::format("\n\n   Problem:  {}\n   Operands: {}\n   Tuned:    {}\n   Needs:    {}\n  "
                        " Measured: {} on {}{}",
                        cComment(describe(winner.study.problem)), fmt::join(operands, ", "),
                        cComment(describe(winner.trial.config) + " for " + winner.study.arch),
                        describeRequirements(kernel), formatTime(winner.trial.median()),
                        cComment(winner.date),
                        winner.study.stale ? "; the space has been edited since" : "");
    if (const std::string batchName = batchNameOf(kernel); !batchName.empty())
      text += "\n   Serves:   any " + cComment(batchName);
    text += "\n   Checked:  " + cComment(describeVerification(winner.trial, winner.study));
    for (const std::string &gap : winner.trial.gaps)
      text += "\n   Gap:      " + cComment(gap);
  }
  return text;
}

std::string cpuKernel(const std::string &name, const LibraryKernel &tuned, std::size_t index) {
  const std::string entry = fmt::format("{}_entry_{}", name, index);
  std::string text = "__asm__(\n";
  for (const std::string &line : objectToAssembly(tuned.kernel.code, entry,
                                                  {{parallelForSymbol, name + "_parallel_for"},
                                                   {phaseSymbol, name + "_phase"},
                                                   {"__truncsfbf2", name + "_truncsfbf2"},
                                                   {"__truncdfbf2", name + "_truncdfbf2"}}))
    text += fmt::format("  \"{}\\n\"\n", line);
  return text +
         fmt::format(
             ");\n__attribute__((visibility(\"hidden\"))) void {0}(void **);\n"
             "static const struct feature features_{1}[] = {2};\n"
             "static int supported_{1};\n"
             "static const struct kernel kernel_{1} = {{{0}, features_{1}, &supported_{1}}};\n\n",
             entry, index, cpuRequirements(tuned));
}

std::string cudaTensorMaps(const std::string &name, const std::vector<TensorMap> &maps) {
  std::string text = fmt::format("static const struct tensor_map {}[] = {{\n", name);
  for (const TensorMap &map : maps)
    text += fmt::format("  {{{}, {}, {}, {}, {}, {{{}}}, {{{}}}, {{{}}}}},\n", map.operand,
                        map.dataType(), map.swizzleMode(), map.sizes.size(), map.offsetBytes,
                        fmt::join(map.sizes, ", "), fmt::join(map.strides, ", "),
                        fmt::join(map.box, ", "));
  return text + "};\n";
}

std::string cudaKernel(const std::string & /*name*/, const LibraryKernel &tuned,
                       std::size_t index) {
  const Kernel &kernel = tuned.kernel;
  std::string text =
      fmt::format("__attribute__((aligned(64))) static const unsigned char cubin_{}[] = {{", index);
  for (std::size_t i = 0; i < kernel.code.size(); ++i)
    text +=
        fmt::format("{}{},", i % 24 == 0 ? "\n  " : "", static_cast<unsigned char>(kernel.code[i]));
  text += "\n};\n";
  std::string launches;
  std::size_t count = 0;
  for (const Launch &launch : kernel.launches.empty() ? std::vector<Launch>(1) : kernel.launches) {
    std::string maps = "NULL";
    if (!launch.tensorMaps.empty()) {
      maps = fmt::format("maps_{}_{}", index, count++);
      text += cudaTensorMaps(maps, launch.tensorMaps);
    }
    launches += fmt::format("  {{{}, {{{}}}, {{{}}}, {}, {}, {{{}{}}}, {}, {}}},\n",
                            cString(launch.function), fmt::join(launch.grid, ", "),
                            fmt::join(launch.block, ", "), launch.dynamicSharedBytes,
                            launch.operands.size(), fmt::join(launch.operands, ", "),
                            launch.operands.empty() ? "0" : "", launch.tensorMaps.size(), maps);
  }
  return text +
         fmt::format(
             "static const struct kernel kernel_{0} = {{cubin_{0}, {1}, {2}, {{\n{3}}}}};\n\n",
             index, cudaRequirements(tuned), kernel.launches.size(), launches);
}

Keys cpuKeys(const std::vector<LibraryKernel> &kernels, const std::string &name) {
  return {{"LIBRARIES", "-pthread -lm"},
          {"STREAM", ""},
          {"PASS_STREAM", ""},
          {"NO_STREAM", ""},
          {"START_ARGUMENTS", "variant->kernel, pointers"},
          {"RUN_REMARK", "It may use 1.5 MiB of the caller's stack."},
          {"RUNTIME", fillIn(templates::cpu,
                             {{"NAME", name},
                              {"THREADS", std::to_string(kernels.front().winner.study.threads)}})}};
}

Keys cudaKeys(const std::vector<LibraryKernel> &kernels, const std::string &name) {
  std::size_t launches = 1;
  std::size_t maps = 1;
  for (const LibraryKernel &kernel : kernels) {
    launches = std::max(launches, kernel.kernel.launches.size());
    for (const Launch &launch : kernel.kernel.launches)
      maps = std::max(maps, launch.tensorMaps.size());
  }
  return {{"LIBRARIES", "-pthread -ldl"},
          {"STREAM", ", void *stream"},
          {"PASS_STREAM", ", stream"},
          {"NO_STREAM", ", NULL"},
          {"START_ARGUMENTS", "variant->kernel, pointers, variant->operands, stream"},
          {"RUN_REMARK", "Buffers are on one GPU, and scalars on the host. The work is queued on "
                         "`stream`. If that is NULL,\n"
                         "   it goes to the default stream of the current context, or, where the "
                         "thread has none on the\n"
                         "   buffers' GPU, to that of the buffers' context. The thread's current "
                         "context stays as it was."},
          {"RUNTIME", fillIn(templates::cuda, {{"NAME", name},
                                               {"MOST_LAUNCHES", std::to_string(launches)},
                                               {"MOST_MAPS", std::to_string(maps)}})}};
}

/// A field may have the name of a macro, such as EOF.
Keys macroKeys(const std::vector<Field> &fields) {
  std::string hide;
  std::string restore;
  for (const Field &field : fields) {
    if (field.identifier == "defined") // It can be no macro, and #undef refuses it.
      continue;
    hide += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", field.identifier);
    restore += fmt::format("#pragma pop_macro(\"{}\")\n", field.identifier);
  }
  return {{"HIDE_MACROS", hide}, {"RESTORE_MACROS", restore}};
}

/// With -I, a header such as features.h is found in place of the C library's. It then includes that
/// one, and since it may be read in the middle of another, it relies on no other header.
Keys headerKeys(const std::string &name) {
  const std::string includes = "#include <stddef.h>\n#include <stdint.h>\n";
  if (!isSystemHeader(name))
    return {{"FORWARD", ""}, {"INCLUDES", includes}, {"INT64", "int64_t"}, {"SIZE", "size_t"}};
  return {{"FORWARD", fmt::format("/* The C library has a header of the same name. */\n"
                                  "#if __INCLUDE_LEVEL__ > 0\n#pragma GCC system_header\n"
                                  "#if __has_include_next(<{0}.h>)\n#include_next <{0}.h>\n"
                                  "#endif\n#endif\n#if __INCLUDE_LEVEL__ <= 1\n{1}#endif\n",
                                  name, includes)},
          {"INCLUDES", ""},
          {"INT64", "__INT64_TYPE__"},
          {"SIZE", "__SIZE_TYPE__"}};
}

/// The parts of a library that differ between targets.
struct TargetWriter {
  Keys (*keys)(const std::vector<LibraryKernel> &kernels, const std::string &name);
  std::string (*kernel)(const std::string &name, const LibraryKernel &kernel, std::size_t index);
};

/// In the order of Target.
constexpr auto targetWriters =
    std::to_array<TargetWriter>({{cpuKeys, cpuKernel}, {cudaKeys, cudaKernel}});

} // namespace

PackagedKernel LibraryKernel::packaged() const {
  return {kernel,
          operands,
          results,
          machine,
          cpuFeatures,
          winner.study.threads,
          winner.study.toolchain,
          dumpBindings(winner.study.problem),
          winner.trial.median()};
}

std::map<std::string, std::string> libraryFiles(const std::vector<LibraryKernel> &kernels) {
  const std::string name = cIdentifier(kernels.front().winner.study.space).substr(0, 100);
  const std::vector<Field> fields = fieldsOf(kernels);
  const TargetWriter &writer =
      targetWriters.at(static_cast<std::size_t>(kernels.front().machine.target));
  Keys keys = writer.keys(kernels, name);
  keys.insert({{"NAME", name},
               {"SUMMARY", summaryOf(kernels)},
               {"FIELDS", fields.empty() ? "  int unused;\n" : ""},
               {"EQUAL", fields.empty() ? "a || b" : "a"},
               {"BATCH", "0"}});
  const std::string batchName = batchNameOf(kernels.front());
  keys.merge(headerKeys(name));
  keys.merge(macroKeys(fields));
  for (const Field &field : fields) {
    keys["FIELDS"] += field.declaration(keys["INT64"]);
    if (field.name == batchName)
      keys["BATCH"] = "a->" + field.identifier;
    else
      keys["EQUAL"] += field.comparison();
  }
  std::size_t operands = 0;
  std::vector<PackagedKernel> packaged;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const LibraryKernel &kernel = kernels[i];
    keys["KERNELS"] += writer.kernel(name, kernel, i);
    std::string values = fields.empty() ? "0" : "";
    for (const Field &field : fields)
      values += (values.empty() ? "" : ", ") + field.literal(kernel.winner.study.problem);
    keys["VARIANTS"] +=
        fmt::format("  {{{{{}}}, \"{}\", {}, &kernel_{}, {}}},\n", values, kindsOf(kernel),
                    kernel.kernel.workspaceBytes, i, describeRoles(kernel, batchName));
    packaged.push_back(kernel.packaged());
    operands = std::max(operands, kernel.operands.size());
  }
  keys["MOST_OPERANDS"] = std::to_string(operands + 1);
  return {{name + ".h", fillIn(templates::header, keys)},
          {name + ".c", fillIn(templates::source, keys) + writeKernelAppendix(packaged)}};
}

} // namespace tiletune::inline tuner_export
