#pragma once

// Emits the code for the expressions of a fused kernel.

#include "transforms/fusion/FusedKernel.h"
#include "transforms/kernels/Emitter.h"

namespace tiletune::kernels {

using fusion::Expr;
using fusion::Exprs;
using fusion::Store;

/// What all the code of one kernel shares.
struct Environment {
  Emitter &emit;
  /// The flat memref of each tensor.
  // NOLINTNEXTLINE(readability-redundant-member-init): its constructor is explicit.
  llvm::DenseMap<Value, Value> buffers = llvm::DenseMap<Value, Value>();
  bool isGpu = false;
  std::int64_t registerBits = 128; ///< Of a CPU's vector registers,
  std::int64_t registers = 16;     ///< and their number.
  bool hasTensorCores = false;
  bool hasWgmma = false;
};

/// Consecutive iterations of a loop.
struct Step {
  Step(std::int64_t first = 0, std::int64_t count = 1)
      : first(first), count(count), least(first), most(first), multiple(first) {}
  /// `first` is a multiple of `multiple`, and the step lies within the loop.
  Step(const Index &first, Expr loop, std::int64_t count = 1, std::int64_t multiple = 1)
      : first(first), count(count), least(first.known().value_or(0)),
        most(first.known().value_or(loop->extent() - count)),
        multiple(first.known().value_or(multiple)) {}

  /// One of its iterations.
  Step operator[](std::int64_t iteration) const;

  Index first;
  std::int64_t count;
  std::int64_t least; ///< What is known of `first`.
  std::int64_t most;
  std::int64_t multiple;
};

/// A place in the code, with the iterations that it runs and the values that it has at hand. A
/// value is a vector if it differs between the lanes, and else a scalar. A frame is used only while
/// code is emitted into the region in which it was made, or into the same place again.
class Frame {
public:
  explicit Frame(Environment &environment) : environment(environment), emit(environment.emit) {}
  /// Sees the values of `parent`, which must outlive it.
  explicit Frame(const Frame *parent);

  Environment &environment;
  Emitter &emit;

  void bind(Expr loop, const Step &step);
  void bind(Expr loop, const Index &index) { bind(loop, Step(index, loop)); }
  /// Binds `loops` to the `linear`th of their iterations.
  void bind(ArrayRef<Expr> loops, const Index &linear);
  /// Gives the iterations of `step` a lane each, in vectors whose width is the next power of two.
  void bindLanes(Expr loop, const Step &step);
  /// Where `condition`, a scalar or a mask, is false, nothing is loaded or stored.
  void restrictTo(Value condition);
  void define(Expr node, Value value);

  std::int64_t width() const { return lanes; }
  /// `value` as a vector, with `other` in the lanes that are turned off.
  Value orElse(Value value, mlir::TypedAttr other);

  Value valueOf(Expr node);
  Value vectorOf(Expr node) { return emit.splat(valueOf(node), lanes); }
  /// Of the first lane.
  Index indexOf(Expr index) { return positionOf(index).first; }
  /// Computes here all of `roots` that needs no further loop, and none of `inner`.
  void hoist(ArrayRef<Expr> roots, ArrayRef<Expr> inner);
  /// `total`, with the term of a Reduce combined into it.
  Value accumulate(Expr reduction, Value total);

  void store(const Store &store) { write(store, valueOf(store.value)); }
  void write(const Store &store, Value value);
  /// Asks for the lines of a contiguous access, `distance` elements further on.
  void prefetch(Value source, Expr offset, std::int64_t distance);
  Value bufferOf(Value source) const { return environment.buffers.lookup_or(source, source); }

private:
  /// An index in each lane: `first`, plus the lane's number times `stride`, plus `offsets`.
  struct Position {
    Index first;
    std::int64_t stride = 0;
    Value offsets;             ///< May be null.
    std::int64_t multiple = 0; ///< A divisor of `first`.
    std::int64_t least = 0;    ///< Over the lanes that are on.
    std::int64_t most = 0;

    bool isUniform() const { return stride == 0 && !offsets; }
  };

  const Position *bindingOf(Expr loop) const;
  Value find(Expr node) const;
  Position positionOf(Expr index);
  Position divide(Expr index);
  Position clamp(Expr index);
  Value inLanes(const Position &position, Type integer);
  Value test(Expr within);
  Value apply(Expr node);
  Values iterate(Expr reduction, ArrayRef<Expr> loops, const Values &carried);
  Value reduce(Expr node);
  Value load(Expr node);
  Value loadLanes(Value buffer, const Position &position, Value lanesOn);

  const Frame *parent = nullptr;
  llvm::SmallDenseMap<Expr, Position> bindings;
  llvm::DenseMap<Expr, Value> values;
  std::int64_t lanes = 1;
  Value mask;   ///< Null if all lanes are on.
  Value active; ///< A scalar; null for true.
};

/// An output may overwrite an input, so all the values are computed before the first store.
void storeAll(Frame &frame, ArrayRef<Store> stores);

} // namespace tiletune::kernels
