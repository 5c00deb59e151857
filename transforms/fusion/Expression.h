#pragma once

// One element of a tensor, as an expression of the indices of loops. Equal expressions are the same
// node, so a pointer comparison finds common subexpressions.

#include "llvm/ADT/FoldingSet.h"
#include "mlir/IR/Builders.h"

#include <deque>

namespace tiletune::fusion {

using llvm::ArrayRef;
using llvm::SmallVector;
using mlir::Type;
using mlir::Value;

struct Node;
using Expr = const Node *;
using Exprs = SmallVector<Expr, 4>;

struct Node : llvm::FoldingSetNode {
  enum class Kind : std::uint8_t {
    // These are affine: indices whose range is known.
    Loop,
    Sum,       ///< `number`, plus each operand times its factor.
    Quotient,  ///< By `number`, of an operand that is not negative.
    Remainder, ///< The same.
    Clamp,     ///< An index that comes from data, held below `number`.

    Within,   ///< Whether 0 <= operand < `number`.
    Constant, ///< `attribute`.
    Scalar,   ///< `source`, a value from outside.
    Variable, ///< An accumulator of a fold, or a value that a generator provides.
    Load,     ///< From `source`, at an offset and under a guard. Zero where the guard is false.
    Apply,    ///< The elementwise op `name`, with the attributes in `attribute`.
    /// Combines its operand over the loops `bound` with the op `name`, in any order. `attribute` is
    /// the neutral element.
    Reduce,
    /// Runs the loops at the front of `bound` in order. The variables behind them start as the
    /// first half of the operands, and the second half updates them. Gives variable `number`.
    Fold,
  };

  Kind kind = Kind::Sum;
  Type type;
  Exprs operands;
  SmallVector<std::int64_t, 2> factors;
  std::int64_t number = 0;
  mlir::Attribute attribute;
  mlir::StringAttr name;
  Value source;
  Exprs bound;

  unsigned id = 0; ///< Above those of its operands.
  Exprs free;      ///< The loops and variables that it depends on, by id.
  std::int64_t least = 0;
  std::int64_t most = 0;

  bool isAffine() const { return kind <= Kind::Clamp; }
  bool isNumber() const { return kind == Kind::Sum && operands.empty(); }
  bool reduces() const { return kind == Kind::Reduce || kind == Kind::Fold; }
  bool is(llvm::StringRef op) const { return kind == Kind::Apply && name == op; }
  bool dependsOn(Expr loop) const { return llvm::is_contained(free, loop); }
  bool dependsOnAny(ArrayRef<Expr> loops) const {
    return llvm::any_of(loops, [&](Expr loop) { return dependsOn(loop); });
  }
  /// Of a loop, or of the number 0, which stands for a loop of one iteration.
  std::int64_t extent() const { return most + 1; }
  /// The loops among `bound`.
  ArrayRef<Expr> boundLoops() const {
    return ArrayRef(bound).drop_back(kind == Kind::Fold ? operands.size() / 2 : 0);
  }
  // NOLINTNEXTLINE(readability-identifier-naming): FoldingSet calls it.
  void Profile(llvm::FoldingSetNodeID &profile) const;
};

struct Term {
  Expr index;
  std::int64_t factor = 1;
};

/// An affine index as a sum, without its constant.
SmallVector<Term> termsOf(Expr index);
inline std::int64_t constantOf(Expr index) {
  return index->kind == Node::Kind::Sum ? index->number : 0;
}
/// How far `index` moves in one iteration of `loop`; nothing if that varies.
std::optional<std::int64_t> strideOf(Expr index, Expr loop);
/// Whether `index` is a sum of multiples of loops.
bool isLinear(Expr index);

std::optional<double> floatOf(Expr constant);
std::optional<bool> truthOf(Expr constant);
std::int64_t iterationsOf(ArrayRef<Expr> loops);
/// `roots` and all that they are computed from, each after its operands.
Exprs nodesOf(ArrayRef<Expr> roots);

/// Makes and owns nodes. Each maker simplifies what it can.
class Graph {
public:
  explicit Graph(mlir::MLIRContext *context) : types(context) {}

  mlir::Builder types;

  // Indices
  /// A new loop; the number 0 if `extent` is 1.
  Expr loop(std::int64_t extent);
  Expr number(std::int64_t value) { return sum({}, value); }
  Expr sum(ArrayRef<Term> terms, std::int64_t constant = 0);
  /// These round toward minus infinity.
  Expr quotient(Expr index, std::int64_t divisor) { return divide(index, divisor).first; }
  Expr remainder(Expr index, std::int64_t divisor) { return divide(index, divisor).second; }
  Expr linearize(ArrayRef<Expr> indices, ArrayRef<std::int64_t> shape);
  /// The first index is not wrapped.
  Exprs delinearize(Expr index, ArrayRef<std::int64_t> shape);
  Expr clamp(Expr index, std::int64_t size);
  Expr within(Expr index, std::int64_t size);

  // Values
  Expr constant(mlir::TypedAttr value);
  Expr truth(bool value) { return constant(types.getBoolAttr(value)); }
  Expr zero(Type type) { return constant(types.getZeroAttr(type)); }
  Expr scalar(Value value);
  Expr variable(Type type);
  Expr load(Value source, Expr offset, Expr guard);
  Expr apply(llvm::StringRef op, Type type, ArrayRef<Expr> operands,
             mlir::DictionaryAttr attributes = {});
  Expr select(Expr condition, Expr chosen, Expr other) {
    return apply("arith.select", chosen->type, {condition, chosen, other});
  }
  Expr both(Expr a, Expr b) { return apply("arith.andi", a->type, {a, b}); }
  /// Between two types of float.
  Expr convert(Expr value, Type type);
  Expr reduce(llvm::StringRef combiner, mlir::TypedAttr neutral, ArrayRef<Expr> loops, Expr term);
  Expr fold(ArrayRef<Expr> bound, ArrayRef<Expr> operands, std::int64_t position);

  /// `node` with other operands and bound loops.
  Expr rebuild(Expr node, ArrayRef<Expr> operands, ArrayRef<Expr> bound);

private:
  Expr intern(Node node);
  Expr makeFree(Node::Kind kind, Type type, std::int64_t extent);
  std::pair<Expr, Expr> divide(Expr index, std::int64_t divisor);
  Expr foldLogic(llvm::StringRef op, Type type, ArrayRef<Expr> operands);
  Expr foldIndices(llvm::StringRef op, Type type, ArrayRef<Expr> operands,
                   mlir::DictionaryAttr attributes);
  Expr affineOf(Expr integer);

  std::deque<Node> nodes;
  llvm::FoldingSet<Node> unique;
};

/// Replaces nodes throughout expressions.
class Substitution {
public:
  explicit Substitution(Graph &graph) : graph(graph) {}

  void replace(Expr from, Expr to) { done[from] = to; }
  /// Also has each reduction over `loop` run over `loops` instead.
  void replaceLoop(Expr loop, Expr index, ArrayRef<Expr> loops);
  /// Adds `condition` to the guard of each load that depends on `loop`.
  void guardLoads(Expr loop, Expr condition) { guard = {loop, condition}; }

  Expr operator()(Expr node);
  Exprs loopsFor(ArrayRef<Expr> loops) const;

private:
  Graph &graph;
  llvm::DenseMap<Expr, Expr> done;
  llvm::DenseMap<Expr, Exprs> newLoops;
  std::pair<Expr, Expr> guard;
};

} // namespace tiletune::fusion
