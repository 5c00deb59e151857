#include "transforms/schedule/Interpreter.h"

#include "transforms/payload/Decompose.h"
#include "transforms/payload/Payload.h"
#include "transforms/schedule/ScheduleAdvice.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/IR/Verifier.h"

#include <array>

using namespace mlir;

namespace tiletune::inline transforms_schedule {
namespace {

/// An attribute of a transform op that MLIR takes on trust: below `least` it divides by zero or
/// emits a loop that never ends.
struct Domain {
  StringRef attribute;
  StringRef spelling;
  std::int64_t least;
};

constexpr std::array<Domain, 11> domains = {{
    {"total_num_threads", "total_num_threads", 1},
    {"desired_bit_alignment", "desired_bit_alignment", 1},
    {"static_sizes", "a tile size", 0},
    {"static_tile_sizes", "a tile size", 0},
    {"static_num_threads", "a thread count", 0},
    {"static_packed_sizes", "a packed size", 0},
    {"static_vector_sizes", "a vector size", 1},
    {"static_pad_to_multiple_of", "pad_to_multiple_of", 1},
    {"target_size", "target_size", 1},
    {"divisor", "divisor", 1},
    {"block_dims", "a block size", 1},
}};

LogicalResult checkDomains(Operation *op) {
  for (const Domain &domain : domains) {
    const Attribute attribute = op->getAttr(domain.attribute);
    SmallVector<std::int64_t> values;
    if (auto one = dyn_cast_if_present<IntegerAttr>(attribute))
      values.push_back(one.getInt());
    else if (auto many = dyn_cast_if_present<DenseI64ArrayAttr>(attribute))
      llvm::append_range(values, many.asArrayRef());
    for (const std::int64_t value : values)
      if (value < domain.least && !ShapedType::isDynamic(value))
        return emitError(op->getLoc())
               << domain.spelling << " must be at least " << domain.least << ", not " << value;
  }
  return success();
}

/// Checks `op` and what it runs. A branch that is not taken may hold any values.
LogicalResult checkReachable(Operation *op, SmallPtrSetImpl<Operation *> &seen) {
  if (!seen.insert(op).second)
    return success();
  SmallVector<Operation *> next;
  auto selected = op->getAttrOfType<IntegerAttr>("selected_region_attr");
  const bool chooses = op->getName().getStringRef() == "transform.tune.alternatives";
  for (Region &region : op->getRegions())
    if (!chooses || (selected && std::cmp_equal(selected.getInt(), region.getRegionNumber())))
      llvm::append_range(next, llvm::make_pointer_range(region.getOps()));
  if (auto include = dyn_cast<transform::IncludeOp>(op))
    next.push_back(SymbolTable::lookupNearestSymbolFrom(op, include.getTarget()));
  return success(succeeded(checkDomains(op)) && llvm::all_of(next, [&](Operation *inner) {
                   return !inner || succeeded(checkReachable(inner, seen));
                 }));
}

transform::TransformOpInterface findMain(ModuleOp schedule) {
  if (auto main = schedule.lookupSymbol<transform::NamedSequenceOp>("__transform_main"))
    return main;
  auto sequences = schedule.getOps<transform::SequenceOp>();
  if (llvm::hasSingleElement(sequences))
    return *sequences.begin();
  emitError(schedule.getBody()->front().getLoc())
      << "the schedule has no transform.named_sequence @__transform_main";
  return nullptr;
}

bool decomposes(ModuleOp schedule) {
  const auto find = [](Operation *op) {
    return op->getName().getStringRef() == "transform.structured.decompose_interface"
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return schedule.walk(find).wasInterrupted();
}

/// applyTransforms reports both kinds of failure alike. So it is handed an empty sequence, and
/// the real one is applied from the hook that sees the fresh state.
Status interpret(ModuleOp module, transform::TransformOpInterface main) {
  OpBuilder builder(main);
  auto nothing = transform::NamedSequenceOp::create(
      builder, main.getLoc(), "__tiletune_nothing", builder.getType<transform::AnyOpType>(),
      TypeRange(), [](OpBuilder &body, Location location, BlockArgument) {
        transform::YieldOp::create(body, location);
      });
  Status status = Status::CompileError;
  const auto applyMain = [&](transform::TransformState &state) {
    DiagnosedSilenceableFailure result = state.applyTransform(main);
    if (!result.isDefiniteFailure())
      status = result.succeeded() ? Status::Ok : Status::Rejected;
    (void)result.checkAndReport();
  };
  if (failed(transform::applyTransforms(module, nothing, {}, transform::TransformOptions(),
                                        /*enforceToplevelTransformOp=*/false, applyMain)))
    return Status::CompileError;
  return status;
}

} // namespace

Status applySchedule(Payload &payload) {
  ModuleOp module = *payload.module;
  if (!payload.schedule) {
    emitWarning(module.getLoc()) << "there is no schedule, so the payload runs as it stands";
    return Status::Ok;
  }
  const transform::TransformOpInterface main = findMain(*payload.schedule);
  if (!main)
    return Status::CompileError;
  if (SmallPtrSet<Operation *, 32> seen; failed(checkReachable(main, seen)))
    return Status::Rejected;

  warnOfIgnoredAttributes(*payload.schedule);
  if (decomposes(*payload.schedule))
    moveSoftmaxToTensors(module);
  const OperationFingerPrint before(module);
  if (const Status status = interpret(module, main); status != Status::Ok)
    return status;
  if (OperationFingerPrint(module) == before)
    emitWarning(main->getLoc()) << "for some values the schedule changes nothing; if that is not "
                                   "meant, check that its match finds an op";
  return succeeded(verify(module)) ? Status::Ok : Status::CompileError;
}

} // namespace tiletune::inline transforms_schedule
