// Works out how a payload is called: its operands' types and shapes, and which results are tied.

#include "transforms/payload/Batch.h"
#include "transforms/payload/Payload.h"
#include "transforms/payload/Strides.h"
#include "transforms/support/Attributes.h"
#include "transforms/support/PassRunner.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

constexpr StringLiteral writableAttribute = "bufferization.writable";

std::optional<ElementType> elementTypeOf(Type type) {
  if (type.isIndex())
    return ElementType::I64;
  std::string name;
  llvm::raw_string_ostream(name) << type;
  return parseElementType(name);
}

LogicalResult describeType(Type type, Location location, const Twine &what, Operand &operand) {
  const bool isBuffer = isa<RankedTensorType, MemRefType>(type);
  const std::optional<ElementType> element =
      elementTypeOf(isBuffer ? getElementTypeOrSelf(type) : type);
  if (!element)
    return emitError(location) << what << " has the type " << type
                               << "; tiletune takes ranked tensors, memrefs and scalars of i1, i8, "
                                  "i16, i32, i64, index, f16, bf16, f32, f64, f8E4M3FN and f8E5M2";
  operand.kind = isBuffer ? Operand::Kind::Buffer : Operand::Kind::Scalar;
  operand.type = *element;
  if (isBuffer)
    operand.shape = cast<ShapedType>(type).getShape().vec();
  return success();
}

LogicalResult checkSize(const Operand &operand, Location location, const Twine &what) {
  auto bytes = static_cast<double>(sizeOf(operand.type));
  for (const std::int64_t extent : operand.shape)
    bytes *= static_cast<double>(extent);
  if (bytes == 0)
    return emitError(location) << what << " has no elements; every size must be at least 1";
  if (bytes > 0x1p46)
    return emitError(location) << what << " is larger than 64 TiB";
  return success();
}

LogicalResult describeArgument(BlockArgument argument, const ArgumentSpec &spec, Operand &operand) {
  const std::string number = std::to_string(argument.getArgNumber());
  const std::string what = "argument " + number;
  const Location location = argument.getLoc();
  if (failed(describeType(argument.getType(), location, what, operand)))
    return failure();
  if (spec.file && spec.shape && failed(verifyCompatibleShape(operand.shape, *spec.shape)))
    return emitError(location) << spec.file->path << " has the shape [" << *spec.shape
                               << "], which does not fit " << what << ", of the type "
                               << argument.getType();
  if (spec.shape) {
    if (failed(verifyCompatibleShape(operand.shape, *spec.shape)))
      return emitError(location) << "the shape in the space file's arguments[" << number
                                 << "] does not fit the type " << argument.getType();
    operand.shape = *spec.shape;
  }
  if (ShapedType::isDynamicShape(operand.shape))
    return emitError(location) << what << " has a dynamic shape; give the one to tune for as "
                               << R"("arguments": {")" << number << R"(": {"shape": [...]}})";
  if (argument.getType().isIndex() && !spec.low)
    return emitError(location) << what << " is an index; give its value as "
                               << R"("arguments": {")" << number << R"(": {"value": ...}})";
  if (failed(checkSize(operand, location, what)) || failed(describeView(argument, operand)))
    return failure();
  return checkSize(operand, location, what);
}

/// The tensor into which the chain of ops that made `value` writes; null if there is none.
mlir::Value destinationOf(mlir::Value value) {
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return value;
  Operation *op = result.getOwner();
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
    return destinationOf(writer.getTiedOpOperand(result)->get());
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op); loop && loop.getTiedLoopInit(result))
    return destinationOf(loop.getTiedLoopInit(result)->get());
  if (isa<tensor::CastOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
    return destinationOf(op->getOperand(0));
  return nullptr;
}

/// The argument that a returned value overwrites, if any.
std::optional<unsigned> tiedArgument(mlir::Value returned, func::FuncOp function) {
  auto argument = dyn_cast_if_present<BlockArgument>(
      isa<TensorType>(returned.getType()) ? destinationOf(returned) : returned);
  if (!argument || argument.getOwner() != &function.front() ||
      argument.getType() != returned.getType() || !isa<ShapedType>(argument.getType()))
    return std::nullopt;
  auto writable = function.getArgAttrOfType<BoolAttr>(argument.getArgNumber(), writableAttribute);
  if (writable && !writable.getValue())
    return std::nullopt;
  return argument.getArgNumber();
}

/// Makes `function` also return each size of each of its results, for folding to turn into
/// constants.
void returnSizes(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  OpBuilder builder(terminator);
  for (const mlir::Value value : llvm::to_vector(terminator->getOperands())) {
    auto type = dyn_cast<ShapedType>(value.getType());
    for (std::int64_t i = 0; type && i < type.getRank(); ++i)
      terminator->insertOperands(
          terminator->getNumOperands(),
          isa<TensorType>(type) ? builder.createOrFold<tensor::DimOp>(value.getLoc(), value, i)
                                : builder.createOrFold<memref::DimOp>(value.getLoc(), value, i));
  }
  function.setType(
      builder.getFunctionType(function.getArgumentTypes(), terminator->getOperandTypes()));
}

/// Finds the sizes that depend on dynamic arguments, and the arithmetic, on a static copy.
LogicalResult analyzeStaticCopy(Payload &payload, std::vector<Operand> &results,
                                PassRunner &passRunner) {
  const OwningOpRef<ModuleOp> copy = payload.module->clone();
  auto function = copy.get().lookupSymbol<func::FuncOp>(payload.entryName);
  returnSizes(function);
  if (failed(specializeArguments(function, payload.signature.operands)) ||
      failed(passRunner.run(
          *copy,
          "inline,convert-elementwise-to-linalg,resolve-shaped-type-result-dims,canonicalize")))
    return failure();
  Operation *terminator = function.front().getTerminator();
  auto next = static_cast<unsigned>(results.size());
  for (Operand &result : results) {
    for (std::int64_t &extent : result.shape) {
      const std::optional<std::int64_t> size = getConstantIntValue(terminator->getOperand(next++));
      if (!size)
        return emitError(terminator->getLoc())
               << "a result's shape does not follow from the arguments' shapes";
      extent = *size;
    }
  }
  analyzeArithmetic(*copy, payload.signature);
  analyzeTouchedShares(function, payload.signature);
  return success();
}

bool isStaticAndFlat(Payload &payload) {
  const auto isDynamic = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && !shaped.hasStaticShape();
  };
  func::FuncOp entry = payload.entry();
  return llvm::none_of(entry.getArgumentTypes(), isDynamic) &&
         llvm::none_of(entry.getResultTypes(), isDynamic) &&
         llvm::hasSingleElement(payload.module->getOps<func::FuncOp>());
}

LogicalResult describeResults(Payload &payload, PassRunner &passRunner) {
  func::FuncOp entry = payload.entry();
  Operation *terminator = entry.front().getTerminator();
  std::vector<Operand> results(entry.getNumResults());
  for (auto [i, type] : llvm::enumerate(entry.getResultTypes()))
    if (failed(describeType(type, terminator->getLoc(), "result " + Twine(i), results[i])))
      return failure();
  if (isStaticAndFlat(payload)) {
    analyzeArithmetic(*payload.module, payload.signature);
    analyzeTouchedShares(entry, payload.signature);
  } else if (failed(analyzeStaticCopy(payload, results, passRunner))) {
    return failure();
  }

  std::vector<Operand> &operands = payload.signature.operands;
  for (auto [i, returned] : llvm::enumerate(terminator->getOperands())) {
    const std::optional<unsigned> tied = tiedArgument(returned, entry);
    if (tied && !llvm::is_contained(payload.resultOperands, *tied)) {
      payload.resultOperands.push_back(*tied);
      continue;
    }
    if (failed(checkSize(results[i], terminator->getLoc(), "result " + Twine(i))))
      return failure();
    results[i].kind = Operand::Kind::Result;
    payload.resultOperands.push_back(static_cast<unsigned>(operands.size()));
    operands.push_back(results[i]);
  }
  payload.signature.results.assign(payload.resultOperands.begin(), payload.resultOperands.end());
  return success();
}

LogicalResult markReadOnly(Payload &payload, ArrayRef<ArgumentSpec> specs) {
  func::FuncOp entry = payload.entry();
  Builder builder(entry);
  for (const BlockArgument argument : entry.getArguments()) {
    const unsigned i = argument.getArgNumber();
    Operand &operand = payload.signature.operands[i];
    operand.isReadOnly =
        isa<TensorType>(argument.getType()) && !llvm::is_contained(payload.resultOperands, i);
    operand.isConstant =
        (i < specs.size() && specs[i].isConstant) || entry.getArgAttr(i, constantAttribute);
    if (operand.isConstant && (!operand.isReadOnly || !operand.batchName.empty()))
      return emitError(argument.getLoc())
             << "argument " << i << R"( cannot be "constant": only a tensor can that is not part )"
             << "of the batch, and that no result overwrites";
    if (operand.isReadOnly)
      entry.setArgAttr(i, writableAttribute, builder.getBoolAttr(false));
    if (operand.isConstant)
      entry.setArgAttr(i, constantAttribute, builder.getUnitAttr());
  }
  return success();
}

} // namespace

LogicalResult deriveSignature(Payload &payload, ArrayRef<ArgumentSpec> specs,
                              PassRunner &passRunner) {
  func::FuncOp entry = payload.entry();
  if (!entry.getBody().hasOneBlock())
    return emitError(entry.getLoc()) << "the payload branches with the cf dialect; use scf instead";
  if (specs.size() > entry.getNumArguments())
    return emitError(entry.getLoc())
           << "the space file describes arguments[" << specs.size() - 1 << "], but @"
           << entry.getName() << " has " << entry.getNumArguments() << " arguments, counted from 0";
  for (const BlockArgument argument : entry.getArguments()) {
    const unsigned i = argument.getArgNumber();
    if (failed(describeArgument(argument, i < specs.size() ? specs[i] : ArgumentSpec{},
                                payload.signature.operands.emplace_back())))
      return failure();
  }
  if (failed(describeResults(payload, passRunner)))
    return failure();
  markBatches(payload, specs);
  return markReadOnly(payload, specs);
}

LogicalResult specializeArguments(func::FuncOp function, ArrayRef<Operand> operands) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (auto [argument, operand] : llvm::zip(function.getArguments(), operands)) {
    if (operand.view) {
      receiveAsFlatBuffer(argument, operand, *operand.view);
      continue;
    }
    const Type declared = argument.getType();
    Type wanted = declared;
    if (auto tensor = dyn_cast<RankedTensorType>(declared))
      wanted = tensor.clone(operand.shape);
    else if (auto memref = dyn_cast<MemRefType>(declared))
      wanted = MemRefType::get(operand.shape, memref.getElementType(), MemRefLayoutAttrInterface(),
                               memref.getMemorySpace());
    if (wanted == declared)
      continue;
    if (isa<MemRefType>(declared) && !memref::CastOp::areCastCompatible(wanted, declared))
      return emitError(argument.getLoc())
             << "argument " << argument.getArgNumber() << " has the type " << declared
             << " after the schedule, which must not change the layout of an argument";
    argument.setType(wanted);
    Operation *cast = isa<TensorType>(declared)
                          ? tensor::CastOp::create(builder, argument.getLoc(), declared, argument)
                          : memref::CastOp::create(builder, argument.getLoc(), declared, argument);
    argument.replaceAllUsesExcept(cast->getResult(0), cast);
  }
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), function.getResultTypes()));
  return success();
}

} // namespace tiletune::inline transforms_payload
