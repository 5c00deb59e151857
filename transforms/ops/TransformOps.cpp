// What the transform ops have in common, and those that emit no kernel.

#include "transforms/ops/TransformOps.h"

#include "transforms/fusion/Fuse.h"
#include "transforms/kernels/Computation.h"
#include "transforms/ops/BuffersOp.h"
#include "transforms/ops/Extension.h"
#include "transforms/support/Attributes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace tiletune::ops {
namespace {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;
using Results = transform::TransformResults;
using Rewriter = transform::TransformRewriter;
using State = transform::TransformState;

/// Counts start at 1. Sizes and distances may be 0, and so may a count that is 0 by default.
llvm::Error checkRanges(Operation *op) {
  constexpr std::int64_t most = std::int64_t{1} << 31;
  const bool takesZero = isa<CpuRowsOp, GpuRowsOp, CpuGemmOp, CpuAttentionOp>(op);
  for (const StringAttr name : op->getName().getAttributeNames()) {
    const Attribute attribute = op->getAttr(name);
    if (!attribute || name == "param_names" || isa<BoolAttr, StringAttr>(attribute))
      continue;
    auto list = dyn_cast<ArrayAttr>(attribute);
    const bool mayBeZero =
        list || name == "prefetch_bytes" || name == "persistent_blocks" ||
        (takesZero && name == (isa<CpuRowsOp, GpuRowsOp>(op) ? "splits" : "vectors"));
    const std::int64_t least = mayBeZero ? 0 : 1;
    for (const Attribute entry : list ? list.getValue() : ArrayRef(attribute))
      if (const std::int64_t value = cast<IntegerAttr>(entry).getInt();
          value < least || value > most)
        return kernels::refuse(name.getValue() + " must be from " + Twine(least) + " to " +
                               Twine(most) + ", not " + Twine(value));
  }
  return llvm::Error::success();
}

/// `name` is an attribute of `op`, or an entry of a list, as in tile_sizes[1].
LogicalResult setFromParameter(Operation *op, StringRef name, ArrayRef<Attribute> values) {
  auto number = values.size() == 1 ? dyn_cast<IntegerAttr>(values[0]) : nullptr;
  if (!number)
    return op->emitError() << "the parameter for " << name << " must hold one integer or boolean";
  Builder builder(op);
  Attribute value =
      isa<BoolAttr>(number) ? number : builder.getI64IntegerAttr(number.getValue().getSExtValue());
  auto [attribute, subscript] = name.split('[');
  if (attribute == "param_names" ||
      !llvm::is_contained(op->getName().getAttributeNames(), attribute))
    return op->emitError() << op->getName() << " has no attribute '" << attribute << "'";
  if (!subscript.empty()) {
    auto list = op->getAttrOfType<ArrayAttr>(attribute);
    std::size_t position = 0;
    if (!list || !subscript.consume_back("]") || subscript.getAsInteger(10, position) ||
        position >= list.size())
      return op->emitError() << "there is no entry " << name
                             << "; give the list with any value in that place";
    SmallVector<Attribute> entries(list.getValue());
    entries[position] = value;
    value = builder.getArrayAttr(entries);
  }
  op->setAttr(attribute, value);
  if (op->getAttr(attribute) != value)
    return op->emitError() << "the parameter for " << name << " has the wrong type";
  return op->getName().verifyInvariants(op);
}

using Lowering = function_ref<llvm::Expected<Operation *>(Operation *settled, Operation *target,
                                                          Operation *schedule)>;

DiagnosedSilenceableFailure applyKernelOp(Operation *op, Results &results, State &state,
                                          Lowering lower) {
  const auto names = op->getAttrOfType<ArrayAttr>("param_names");
  if ((names ? names.size() : 0) + 1 != op->getNumOperands())
    return emitDefiniteFailure(op) << "needs a name for each parameter";
  // The copy stands in the schedule for a moment, where it can be verified.
  const OwningOpRef<Operation *> settled = OpBuilder(op).clone(*op);
  for (unsigned i = 1; i < op->getNumOperands(); ++i)
    if (failed(setFromParameter(*settled, cast<StringAttr>(names[i - 1]),
                                state.getParams(op->getOperand(i)))))
      return DiagnosedSilenceableFailure::definiteFailure();
  Operation *schedule = op;
  while (schedule->getParentOp())
    schedule = schedule->getParentOp();
  SmallVector<Operation *> made;
  DiagnosedSilenceableFailure outcome = DiagnosedSilenceableFailure::success();
  for (Operation *target : llvm::to_vector(state.getPayloadOps(op->getOperand(0)))) {
    const OperationName name = target->getName();
    llvm::Error error = checkRanges(*settled);
    llvm::Expected<Operation *> kernel =
        error ? llvm::Expected<Operation *>(std::move(error)) : lower(*settled, target, schedule);
    if (kernel && *kernel)
      made.push_back(*kernel);
    if (kernel)
      continue;
    const std::string reason = llvm::toString(kernel.takeError());
    if (outcome.succeeded())
      outcome = emitSilenceableFailure(op->getLoc()) << "cannot lower " << name << ": " << reason;
  }
  if (op->getNumResults() == 1)
    results.set(op->getOpResult(0), made);
  return outcome;
}

void getKernelOpEffects(Operation *op, Effects &effects) {
  transform::consumesHandle(op->getOpOperands().take_front(), effects);
  transform::onlyReadsHandle(op->getOpOperands().drop_front(), effects);
  transform::producesHandle(op->getOpResults(), effects);
  transform::modifiesPayload(effects);
}

struct Extension : transform::TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the base calls it.
  void init() {
    declareGeneratedDialect<TiletuneDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "TransformOps.cpp.inc"
        >();
  }
};

} // namespace

void deferPasses(Operation *payload, StringRef pipeline) {
  Builder builder(payload);
  SmallVector<Attribute> pipelines;
  if (auto earlier = payload->getAttrOfType<ArrayAttr>(deferredPassesAttribute))
    llvm::append_range(pipelines, earlier);
  pipelines.push_back(builder.getStringAttr(pipeline));
  payload->setAttr(deferredPassesAttribute, builder.getArrayAttr(pipelines));
}

DiagnosedSilenceableFailure FuseOp::apply(Rewriter &, Results &results, State &state) {
  const auto targets = llvm::to_vector(state.getPayloadOps(getTarget()));
  if (targets.size() != 1 || !isa<ModuleOp>(targets[0]))
    return emitDefiniteFailure() << "needs the handle of the whole payload";
  const auto functions = fusion::fuse(cast<ModuleOp>(targets[0]), getSharesFunctions());
  if (failed(functions))
    return DiagnosedSilenceableFailure::definiteFailure();
  results.set(getOperation()->getOpResult(0), functions.value_or(SmallVector<Operation *>()));
  return DiagnosedSilenceableFailure::success();
}

void FuseOp::getEffects(Effects &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::producesHandle(getOperation()->getOpResults(), effects);
  transform::modifiesPayload(effects);
}

DiagnosedSilenceableFailure DeferPassesOp::apply(Rewriter &, Results &, State &state) {
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  OpPassManager trial("builtin.module");
  if (failed(parsePassPipeline(getPipeline(), trial, stream)))
    return emitDefiniteFailure() << "cannot parse the passes '" << getPipeline()
                                 << "': " << StringRef(complaint).split('\n').first;
  if (!trial.empty() && !state.getPayloadOps(getTarget()).empty())
    deferPasses(state.getTopLevel(), getPipeline());
  return DiagnosedSilenceableFailure::success();
}

void DeferPassesOp::getEffects(Effects &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::modifiesPayload(effects);
}

} // namespace tiletune::ops

#define GET_OP_CLASSES
#include "TransformOps.cpp.inc"

namespace tiletune::inline transforms_ops {

void registerTransformOps(DialectRegistry &registry) {
  registry.insert<ops::TiletuneDialect>();
  registry.addExtensions<ops::Extension>();
}

} // namespace tiletune::inline transforms_ops
