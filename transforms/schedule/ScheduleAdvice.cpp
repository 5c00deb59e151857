#include "transforms/schedule/ScheduleAdvice.h"

#include "core/Text.h"
#include "transforms/payload/SplitFile.h"

#include "llvm/Support/Regex.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"

using namespace mlir;

namespace tiletune::inline transforms_schedule {
namespace {

struct Rename {
  const char *pattern;
  const char *advice;
};

constexpr auto renames = std::to_array<Rename>({
    {R"(structured\.tile_to_(forall|foreach_thread)_op)",
     "it is now transform.structured.tile_using_forall"},
    {R"(structured\.tile(_to_scf_for)?([^_a-z]|$))",
     "it is now transform.structured.tile_using_for, with tile_sizes [...]"},
    {R"(structured\.masked_vectorize)", "it is now transform.structured.vectorize"},
    {R"(structured\.vectorize .*->|= *transform\.structured\.vectorize )",
     "the form for a whole function is now "
     "transform.structured.vectorize_children_and_apply_patterns"},
    {R"(structured\.tile_reduction_using_scf)",
     "it is now transform.structured.tile_reduction_using_for"},
    {R"(structured\.fuse %[^ ]+ *[[{])",
     "the sizes of transform.structured.fuse are now written tile_sizes [...]"},
    {R"(map_foreach_to_blocks)", "it is now transform.gpu.map_forall_to_blocks"},
    {R"(map_nested_foreach_to_threads)", "it is now transform.gpu.map_nested_forall_to_threads"},
    {R"(#gpu\.linear<)", "#gpu.linear<x> is now #gpu.thread<linear_dim_0>"},
    {R"(warp_dims)", "warp_dims is gone; map to #gpu.warp<linear_dim_0> and so on"},
    {R"(tensor\.(un)?pack)", "tensor.pack and tensor.unpack are now linalg.pack and linalg.unpack"},
    {R"(!pdl\.operation)", "handles now have the type !transform.any_op"},
});

/// What lowers the dialects of front ends to linalg.
constexpr auto lowerings = std::to_array<Rename>({
    {R"((^|[ "!=])(stablehlo|chlo|mhlo)\.)",
     "lower it with `torch-mlir-opt --stablehlo-legalize-to-linalg --inline --canonicalize`"},
    {R"("onnx\.|torch\.onnx_meta)",
     "lower it with `torch-mlir-opt "
     "--pass-pipeline='builtin.module(torch-onnx-to-torch-backend-pipeline,torch-backend-to-linalg-"
     "on-tensors-backend-pipeline)'`"},
    {R"((^|[ "!=])tm_tensor\.)",
     "lower it with `torch-mlir-opt "
     "--pass-pipeline='builtin.module(func.func(tm-tensor-bufferize,tm-tensor-to-loops))'`"},
    {R"((^|[ "!=])torch\.)",
     "export it with output_type=\"linalg-on-tensors\", or lower it with `torch-mlir-opt "
     "--pass-pipeline='builtin.module(torchdynamo-export-to-torch-backend-pipeline,torch-backend-"
     "to-linalg-on-tensors-backend-pipeline)'`"},
    {R"((^|[ "!=])(util|hal|flow)\.)",
     "export the function with torch-mlir and not with IREE, or pass its weights as arguments"},
});

std::string adviceFor(Operation *op, StringRef attribute) {
  if (attribute == "pack_paddings")
    return "; it is now nofold_flags";
  if (attribute == "padding_dimensions")
    return "; give a size of 0 to the dimensions that are not to be padded";
  std::vector<std::string> known;
  for (const StringAttr name : op->getName().getAttributeNames())
    if (name != "operandSegmentSizes")
      known.push_back(name.str());
  return suggestion(attribute, known);
}

} // namespace

void warnOfIgnoredAttributes(Operation *schedule) {
  schedule->walk([](Operation *op) {
    if (op->getName().getDialectNamespace() != "transform")
      return;
    for (const NamedAttribute attribute : op->getDiscardableAttrs())
      if (const StringRef name = attribute.getName(); !name.contains('.'))
        emitWarning(op->getLoc()) << op->getName() << " ignores '" << name << "'"
                                  << adviceFor(op, name);
  });
}

void adviseOnRenames(Diagnostic &error, const std::vector<Source> &sources) {
  const auto source = std::ranges::find(sources, error.file, &Source::name);
  if (source == sources.end())
    return;
  if (error.message.starts_with("redefinition") && source != sources.begin() &&
      splitSource(*source).size() > 1)
    error.message += "; only the payload's file is split at '// -----', so keep one part here";
  StringRef rest = source->text;
  for (int line = 1; line < error.line; ++line)
    rest = rest.split('\n').second;
  const StringRef line = rest.split('\n').first.take_front(4096);
  const auto *lowering = llvm::find_if(
      lowerings, [&](const Rename &foreign) { return llvm::Regex(foreign.pattern).match(line); });
  if (lowering != lowerings.end() && StringRef(error.message).contains_insensitive("dialect")) {
    error.message = error.message.substr(0, error.message.find('\n')) +
                    "; tiletune takes linalg, so " + lowering->advice;
    return;
  }
  for (const Rename &rename : renames) {
    if (llvm::Regex(rename.pattern).match(line)) {
      error.message += std::string("; in MLIR 22 ") + rename.advice;
      return;
    }
  }
}

} // namespace tiletune::inline transforms_schedule
