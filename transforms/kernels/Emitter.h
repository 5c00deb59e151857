#pragma once

#include "transforms/support/Index.h"

namespace tiletune::kernels {

inline constexpr std::int64_t warpSize = 32;
inline constexpr std::int64_t lineBytes = 64; ///< Of a CPU's cache.

inline std::int64_t bytesOf(Type element) { return element.getIntOrFloatBitWidth() / 8; }
inline std::int64_t widthOf(Value vector) {
  return mlir::cast<mlir::VectorType>(vector.getType()).getNumElements();
}

inline bool isVector(Value value) { return mlir::isa<mlir::VectorType>(value.getType()); }
/// The value of a constant condition, or of a mask whose lanes are all the same constant.
std::optional<bool> knownTruth(Value condition);

/// Emits loops over one-dimensional vectors. It keeps MLIR's dialect headers, which are slow to
/// compile, out of the generators. A null condition is true, and known conditions emit no branch.
class Emitter {
public:
  template <typename Signature>
  using Callback = llvm::function_ref<Signature>;
  enum class Level : std::uint8_t { Cores, Blocks, Threads };

  explicit Emitter(mlir::ImplicitLocOpBuilder &builder) : builder(builder) {}

  /// Whether 0 <= position < size.
  Value within(const Index &position, const Index &size);
  Value both(Value a, Value b);
  /// While on, the arguments of `within` must fit in 32 bits, which a GPU compares at once.
  void compareIn32Bits(bool on) { comparesIn32Bits = on; }
  Index pick(Value condition, const Index &chosen, const Index &other);

  /// Within a grid, the loop is marked so that neither LLVM nor ptxas unrolls it. They would spend
  /// registers on that, and override the unrolling that the schedule chose.
  Values loop(const Index &begin, const Index &end, std::int64_t step, const Values &initial,
              Callback<Values(Index, Values)> body);
  void loop(const Index &begin, const Index &end, std::int64_t step, Callback<void(Index)> body);
  /// A short loop, which the compilers may unroll within a grid too.
  Values unrollableLoop(const Index &begin, const Index &end, std::int64_t step,
                        const Values &initial, Callback<Values(Index, Values)> body);
  void parallel(Level level, ArrayRef<std::int64_t> counts, Callback<void(const Point &)> body);
  /// The blocks of one launch. Its threads get so few registers that `blocksPerSm` blocks fit on a
  /// multiprocessor. `clusterSize` consecutive blocks form a cluster.
  void grid(ArrayRef<std::int64_t> counts, std::int64_t blocksPerSm,
            Callback<void(const Point &)> body, std::int64_t clusterSize = 1);
  Values choose(Value condition, Callback<Values()> then, Callback<Values()> otherwise);
  void when(Value condition, Callback<void()> then, Callback<void()> otherwise = [] {});
  /// For work on constant arguments alone, which need not be repeated until they change.
  void whenPreparing(Callback<void()> body);

  Value onStack(std::int64_t size, Type element);
  Value inWorkspace(std::int64_t size, Type element);
  Value inSharedMemory(ArrayRef<std::int64_t> shape, Type element);

  /// `aligned` promises an address that is a multiple of the vector's size.
  Value load(Value buffer, const Point &position, std::int64_t width, bool aligned = false);
  void store(Value vector, Value buffer, const Point &position, bool aligned = false);
  /// These move the lanes of `mask`, which lie `stride` elements apart in a flat buffer.
  Value loadLanes(Value buffer, const Index &first, std::int64_t stride, Value mask, Value others);
  void storeLanes(Value vector, Value buffer, const Index &first, std::int64_t stride, Value mask);
  /// Fetches into the second level of the cache, or into the first if `soon`. Never faults.
  void prefetch(Value buffer, const Index &position, bool soon = false);

  Value constant(mlir::TypedAttr value, std::int64_t width);
  Value zeros(Type element, std::int64_t width) {
    return constant(builder.getZeroAttr(element), width);
  }
  /// Of a scalar, or of a vector of one element.
  Value splat(Value value, std::int64_t width);
  /// The lanes i for which 0 <= first + i * step < size.
  Value lanesWithin(const Index &first, std::int64_t step, std::int64_t size, std::int64_t width);
  Value allLanesIf(Value condition, std::int64_t width);
  Value select(Value mask, Value chosen, Value others);
  /// Lanes `first` to `first + width` of `a` followed by `b`.
  Value slice(Value a, Value b, std::int64_t first, std::int64_t width);
  /// Transposes a square of vectors whose number is a power of two.
  Values transpose(Values rows);
  Value multiplyAdd(Value a, Value b, Value sum);
  Value add(Value a, Value b);
  /// Applies an elementwise scalar op to vectors.
  Value apply(mlir::Operation *op, Values operands);
  /// Computes `result`, a value in the scalar `body`, on vectors. Each argument that is needed is
  /// asked for once.
  Value evaluate(mlir::Block &body, Value result, std::int64_t width,
                 Callback<Value(unsigned)> argument);

  // These take scalars as well as vectors, and spread a scalar over the lanes where both meet.
  Value constant(mlir::TypedAttr value);
  Value integer(Type type, std::int64_t value) {
    return constant(builder.getIntegerAttr(type, value));
  }
  Value truth(bool value) { return constant(builder.getBoolAttr(value)); }
  Value valueOf(const Index &index) { return index.emit(builder); }
  Index indexOf(Value value) { return {builder, value}; }
  /// The first lane.
  Value scalarOf(Value value);
  /// Applies the elementwise op `name`. Without an `element`, the result has that of the last
  /// operand.
  Value compute(llvm::StringRef name, Values operands, Type element = {},
                mlir::DictionaryAttr attributes = {});
  /// Between floats, or between signed integers, booleans and indices.
  Value convert(Value value, Type element);
  Value isBelow(Value a, Value b);   ///< Unsigned.
  Value isGreater(Value a, Value b); ///< Of floats, like the rest.
  Value equals(Value a, double b);
  Value orZero(Value value, Value isZero);
  /// Of a value that is not positive. A result that is too small for a normal float may be zero.
  Value exponential(Value value);

  /// 0, step, 2 * step, ...
  Value ramp(Type integer, std::int64_t step, std::int64_t width);
  Value firstLanes(std::int64_t count, std::int64_t width);
  Value shuffle(Value a, Value b, ArrayRef<std::int64_t> lanes);
  /// A flat buffer of booleans as one of bytes; any other as it is.
  Value asBytes(Value buffer);
  /// The lanes outside `mask` are zero.
  Value gather(Value buffer, const Index &first, Value offsets, Value mask);
  void scatter(Value vector, Value buffer, const Index &first, Value offsets, Value mask);

  void barrier();
  /// The vector of the lane whose number differs from this one's by the bits of `distance`.
  Value exchange(Value vector, std::int64_t distance);
  /// ldmatrix: this lane's pairs of four 8x8 matrices, to one of whose rows it points.
  Values loadMatrices(Value buffer, const Point &row, bool transposed);
  /// mma.sync of shape m16n8k16, on four, two and two pairs.
  Values multiplyMatrices(const Values &a, const Values &b, const Values &accumulators);

  /// PTX that may touch any memory. $0 and on are the results, and then the operands. With
  /// `updates`, there are as many results of the same types, which start as those values.
  Values assembly(const llvm::Twine &text, const Values &operands = {}, ArrayRef<Type> results = {},
                  const Values &updates = {});
  /// The shared address, as an i32, of bytes that are aligned for any swizzle.
  Value inSwizzledSharedMemory(std::int64_t bytes);
  /// See tiletune.tensor_map.
  Value tensorMap(Value buffer, std::int64_t offsetBytes, ArrayRef<std::int64_t> sizes,
                  ArrayRef<std::int64_t> strides, ArrayRef<std::int64_t> box,
                  std::int64_t swizzleBytes);
  Value vectorOf(const Values &scalars);
  Values scalarsOf(Value vector);
  /// The bits of a vector of 32 or 64 bits, as one i32 or two.
  Values wordsOf(Value vector);
  mlir::Builder &types() { return builder; }

private:
  Values emitAll(const Point &point);

  mlir::ImplicitLocOpBuilder &builder;
  bool comparesIn32Bits = false;
  bool inGrid = false;
};

} // namespace tiletune::kernels
