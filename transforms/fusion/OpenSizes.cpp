#include "transforms/fusion/OpenSizes.h"

#include "transforms/fusion/Importer.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

constexpr std::int64_t usualGuess = 256;
constexpr std::int64_t windowGuess = 3;
constexpr std::int64_t mostElements = std::int64_t{1} << 24;

/// Each dynamic size of an argument is a symbol. A size that is not understood is null.
class SizeEquations {
public:
  explicit SizeEquations(func::FuncOp function) : function(function), builder(function) {
    for (const BlockArgument argument : function.getArguments()) {
      auto type = dyn_cast<ShapedType>(argument.getType());
      for (std::int64_t i = 0; type && type.hasRank() && i < type.getRank(); ++i)
        if (type.isDynamicDim(i))
          sizes[{argument, i}] =
              solution.emplace_back(builder.getAffineSymbolExpr(solution.size()));
    }
    isWindow.resize(solution.size());
  }

  void solve() {
    function.walk([&](Operation *op) {
      auto check = dyn_cast<cf::AssertOp>(op);
      if (auto test = check ? check.getArg().getDefiningOp<arith::CmpIOp>() : nullptr;
          test && test.getPredicate() == arith::CmpIPredicate::eq)
        equate(valueOf(test.getLhs()), valueOf(test.getRhs()));
      if (auto structured = dyn_cast<linalg::LinalgOp>(op))
        equateLoops(structured);
      if (auto concat = dyn_cast<tensor::ConcatOp>(op))
        for (const Value piece : concat.getInputs())
          for (unsigned i = 0; i < shapeOf(piece).size(); ++i)
            equate(i == concat.getDim() ? nullptr : sizeOf(piece, i), sizeOf(op->getOperand(0), i));
      if (isa<linalg::SoftmaxOp>(op) || OpTrait::hasElementwiseMappableTraits(op))
        for (const Value operand : op->getOperands())
          for (unsigned i = 0; i < shapeOf(operand).size(); ++i)
            equate(sizeOf(operand, i), sizeOf(op->getOperands().back(), i));
    });
  }

  AffineExpr sizeOf(Value shaped, unsigned dimension) {
    if (auto type = dyn_cast<ShapedType>(shaped.getType()); !type || !type.hasRank())
      return nullptr;
    if (!ShapedType::isDynamic(shapeOf(shaped)[dimension]))
      return builder.getAffineConstantExpr(shapeOf(shaped)[dimension]);
    if (!sizes.contains({shaped, dimension})) {
      const AffineExpr size =
          shaped.getDefiningOp() ? derive(cast<OpResult>(shaped), dimension) : nullptr;
      sizes[{shaped, dimension}] = size;
    }
    return solved(sizes[{shaped, dimension}]);
  }

  SmallVector<AffineExpr> solution; ///< For each symbol; itself if it is free.
  SmallVector<bool> isWindow;       ///< Whether it is the size of a filter.

private:
  AffineExpr solved(AffineExpr size) const {
    return size ? simplifyAffineExpr(size.replaceSymbols(solution), 0, solution.size()) : size;
  }

  AffineExpr valueOf(OpFoldResult integer) {
    if (const std::optional<std::int64_t> constant = getConstantIntValue(integer))
      return builder.getAffineConstantExpr(*constant);
    Operation *op = cast<Value>(integer).getDefiningOp();
    if (isa_and_present<tensor::DimOp, memref::DimOp>(op)) {
      const std::optional<std::int64_t> dimension = getConstantIntValue(op->getOperand(1));
      return dimension ? sizeOf(op->getOperand(0), *dimension) : nullptr;
    }
    if (!isa_and_present<arith::IndexCastOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         arith::FloorDivSIOp, arith::DivSIOp, arith::DivUIOp>(op))
      return nullptr;
    const AffineExpr a = valueOf(op->getOperands().front());
    const AffineExpr b = op->getNumOperands() == 1 ? a : valueOf(op->getOperand(1));
    if (!a || !b)
      return nullptr;
    return TypeSwitch<Operation *, AffineExpr>(op)
        .Case([&](arith::IndexCastOp) { return a; })
        .Case([&](arith::AddIOp) { return a + b; })
        .Case([&](arith::SubIOp) { return a - b; })
        .Case([&](arith::MulIOp) { return a * b; })
        .Default([&](Operation *) { return a.floorDiv(b); });
  }

  AffineExpr derive(OpResult result, unsigned dimension) {
    return TypeSwitch<Operation *, AffineExpr>(result.getOwner())
        .Case<tensor::EmptyOp, memref::AllocOp>(
            [&](auto op) { return valueOf(op.getMixedSizes()[dimension]); })
        .Case(
            [&](tensor::ExpandShapeOp op) { return valueOf(op.getMixedOutputShape()[dimension]); })
        .Case([&](tensor::CollapseShapeOp op) {
          AffineExpr product = builder.getAffineConstantExpr(1);
          for (const std::int64_t i : ReassociationIndices(op.getReassociationIndices()[dimension]))
            product =
                product && sizeOf(op.getSrc(), i) ? product * sizeOf(op.getSrc(), i) : nullptr;
          return product;
        })
        .Case([&](tensor::PadOp op) {
          const AffineExpr size = sizeOf(op.getSource(), dimension);
          const AffineExpr low = valueOf(op.getMixedLowPad()[dimension]);
          const AffineExpr high = valueOf(op.getMixedHighPad()[dimension]);
          return size && low && high ? size + low + high : nullptr;
        })
        .Case([&](DestinationStyleOpInterface op) {
          return sizeOf(op.getTiedOpOperand(result)->get(), dimension);
        })
        .Default([&](Operation *op) {
          return isa<tensor::CastOp, memref::CastOp>(op) ||
                         OpTrait::hasElementwiseMappableTraits(op)
                     ? sizeOf(op->getOperands().back(), dimension)
                     : nullptr;
        });
  }

  /// Solves for a symbol that stands alone on one side: the later one, if there are two.
  void equate(AffineExpr a, AffineExpr b) {
    if (!a || !b)
      return;
    a = solved(a);
    b = solved(b);
    auto symbol = dyn_cast<AffineSymbolExpr>(a);
    if (auto other = dyn_cast<AffineSymbolExpr>(b);
        other && (!symbol || other.getPosition() > symbol.getPosition())) {
      symbol = other;
      b = a;
    }
    if (!symbol || b.isFunctionOfSymbol(symbol.getPosition()))
      return;
    for (AffineExpr &size : solution)
      size = size.replace(symbol, b);
  }

  void equateLoops(linalg::LinalgOp op) {
    const auto forEachSubscript = [&](function_ref<void(AffineExpr, AffineExpr)> visit) {
      for (OpOperand &operand : op->getOpOperands())
        for (auto [i, subscript] :
             llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
          visit(subscript, sizeOf(operand.get(), i));
    };
    SmallVector<AffineExpr> last(op.getNumLoops()); // The last iteration of each loop.
    forEachSubscript([&](AffineExpr subscript, AffineExpr size) {
      auto loop = dyn_cast<AffineDimExpr>(subscript);
      if (loop && size && last[loop.getPosition()])
        equate(last[loop.getPosition()] + 1, size);
      else if (loop && size)
        last[loop.getPosition()] = size - 1;
    });
    if (llvm::is_contained(last, AffineExpr()))
      return;
    // The input of a convolution is as large as its output and its filter need.
    forEachSubscript([&](AffineExpr subscript, AffineExpr size) {
      if (isa<AffineDimExpr, AffineConstantExpr>(subscript))
        return;
      if (size && isa<AffineSymbolExpr>(size))
        equate(size, subscript.replaceDims(last) + 1);
      for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
        if (auto symbol = dyn_cast<AffineSymbolExpr>(solved(last[loop] + 1));
            symbol && subscript.isFunctionOfDim(loop) && iterator == utils::IteratorType::reduction)
          isWindow[symbol.getPosition()] = true;
    });
  }

  func::FuncOp function;
  Builder builder;
  DenseMap<std::pair<Value, unsigned>, AffineExpr> sizes;
};

/// In the language of space files.
std::string spell(AffineExpr size, ArrayRef<std::string> names, bool isOperand = false) {
  if (auto constant = dyn_cast<AffineConstantExpr>(size))
    return std::to_string(constant.getValue());
  if (auto symbol = dyn_cast<AffineSymbolExpr>(size))
    return names[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(size);
  const bool adds = size.getKind() == AffineExprKind::Add;
  const std::string a = spell(binary.getLHS(), names, !adds);
  std::string b = spell(binary.getRHS(), names, !adds);
  if (size.getKind() == AffineExprKind::CeilDiv)
    return "ceildiv(" + a + ", " + b + ")";
  const std::map<AffineExprKind, std::string> signs = {{AffineExprKind::Add, " + "},
                                                       {AffineExprKind::Mul, " * "},
                                                       {AffineExprKind::Mod, " % "},
                                                       {AffineExprKind::FloorDiv, " // "}};
  b = adds && b.starts_with('-') ? " - " + b.substr(1) : signs.at(size.getKind()) + b;
  return isOperand ? "(" + a + b + ")" : a + b;
}

/// Spells the sizes of `argument` in `open`, and returns them for the symbols' `values`.
std::vector<std::int64_t> describeShape(mlir::Value argument, SizeEquations &equations,
                                        ArrayRef<std::string> names, ArrayRef<AffineExpr> values,
                                        OpenArgument &open) {
  std::vector<std::int64_t> shape;
  for (unsigned i = 0; i < shapeOf(argument).size(); ++i) {
    const AffineExpr size = equations.sizeOf(argument, i);
    open.shape.push_back(spell(size, names));
    auto value = dyn_cast<AffineConstantExpr>(size.replaceSymbols(values));
    shape.push_back(value ? value.getValue() : 1);
  }
  return shape;
}

} // namespace

std::vector<ArgumentSpec> nameOpenSizes(func::FuncOp function, PayloadOutline &outline) {
  SizeEquations equations(function);
  equations.solve();
  std::vector<ArgumentSpec> specs(function.getNumArguments());
  for (std::int64_t guess = usualGuess, largest = INT64_MAX; largest > mostElements && guess > 2;
       guess /= 2) {
    outline.names.clear();
    outline.openArguments.clear();
    SmallVector<std::string> names;
    SmallVector<AffineExpr> values;
    for (auto [i, size] : llvm::enumerate(equations.solution)) {
      names.push_back(outline.names.empty() ? "B" : "D" + std::to_string(outline.names.size()));
      const std::int64_t value = equations.isWindow[i] ? windowGuess : guess;
      values.push_back(getAffineConstantExpr(value, function.getContext()));
      if (size.isFunctionOfSymbol(i))
        outline.names.push_back({names.back(), value});
    }
    largest = 0;
    for (auto [argument, spec] : llvm::zip_equal(function.getArguments(), specs)) {
      auto type = dyn_cast<ShapedType>(argument.getType());
      if (argument.getType().isIndex())
        spec.low = spec.high = 1;
      else if (!type || !type.hasRank() || type.hasStaticShape())
        continue;
      OpenArgument &open =
          outline.openArguments.emplace_back(OpenArgument{argument.getArgNumber()});
      const std::vector<std::int64_t> shape =
          describeShape(argument, equations, names, values, open);
      largest = std::max(largest, llvm::product_of(shape));
      spec.shape = type ? std::optional(shape) : std::nullopt;
    }
  }
  return specs;
}

} // namespace tiletune::fusion
