#pragma once

// The forms of kernel that have a generator. A kernel gets the first of attention, contraction and
// rows that it has the structure of; rows takes any.

#include "transforms/fusion/FusedKernel.h"

namespace tiletune::fusion {

/// A sum of products. Each factor is given as it was before a float was widened.
struct Product {
  Expr sum = nullptr;
  Expr left = nullptr;
  Expr right = nullptr;
};

std::optional<Product> matchProduct(Expr sum);
/// The same with loads of i8 as its factors, if it widens two with their signs.
Product withByteFactors(const Product &product);

/// Batches of an m x k matrix times a k x n one, with any prologue and epilogue. The output is
/// contiguous along n rather than m.
struct ContractionForm {
  FusedKernel kernel;
  Product product;
  Exprs batch;
  Exprs m;
  Exprs n;
  Exprs k;

  void swapOperands() {
    std::swap(product.left, product.right);
    std::swap(m, n);
  }
};

std::optional<ContractionForm> matchContraction(const FusedKernel &kernel);

/// Whether `factor` is a load at a linear offset, which may be padded with zeros or widened.
bool isPlainLoad(Expr factor);
/// Whether TMA can copy tiles of `factor` that are contiguous along the loop `inner`, and have rows
/// along the loop `outer`.
bool suitsTma(Expr factor, Expr inner, Expr outer);
/// Whether `factor` reads constant arguments and nothing else, so that it can be packed once.
bool readsOnlyConstants(Expr factor);

/// softmax(score) times values, where the score is an expression of queries times keys.
struct AttentionForm {
  FusedKernel kernel;
  Exprs batch;
  Expr query = nullptr; ///< These four are loops.
  Expr key = nullptr;
  Expr depth = nullptr;
  Expr feature = nullptr;
  Product scores; ///< Of the queries and the keys, over `depth`.
  Expr score = nullptr;
  Product output;                ///< Of the softmax and the values, over `key`.
  bool zeroesMaskedRows = false; ///< Whether a row whose scores are all -inf gives zeros.
  /// Linear indices. Where one of them is negative, the score is masked.
  Exprs unmasked;
  Expr unmaskedScore = nullptr; ///< What `score` is where none of them is negative.

  /// Tensor cores round the weights to the half type of the operands, which must be the payload's
  /// own precision for them or for the output.
  bool suitsTensorCores() const;
  /// The same, where TMA can copy the operands, and the accumulators fit in registers.
  bool suitsWgmma() const;
};

std::optional<AttentionForm> matchAttention(const FusedKernel &kernel);

/// Independent rows. Each has passes that reduce, and then one over its columns that stores. A map
/// has neither passes nor columns.
struct RowsForm {
  struct Pass {
    Exprs loops;
    Exprs reductions;
  };

  FusedKernel kernel;
  Exprs rows;
  Exprs columns;
  SmallVector<Pass, 2> passes;
  /// If set, a vector holds consecutive rows, along the last of `rows`. If not, it runs along the
  /// last loop of each pass.
  bool acrossRows = true;
  /// One of `rows`, along which some inputs are contiguous that are not so along the last.
  Expr transposed = nullptr;
  /// In vector instructions; infinite if the rows are a poor way to run the kernel.
  double instructions = 0;

  SmallVector<Store, 2> rowStores() const;
  SmallVector<Store, 2> columnStores() const;
  /// The values of `pass` that a later pass over the same loops needs too.
  Exprs keptAfter(std::size_t pass) const;
};

RowsForm formRows(const FusedKernel &kernel);

/// Cuts the reductions of a kernel with one pass into about `parts` parts. Returns the kernel that
/// stores the partial results in buffers from `allocate`, and the one that combines them; nothing
/// if the kernel has another form.
std::optional<std::pair<RowsForm, RowsForm>>
splitReductions(const RowsForm &form, std::int64_t parts,
                llvm::function_ref<Value(std::int64_t, Type)> allocate);

/// About how many vector instructions `node` takes, without its operands or any load.
double weightOf(Expr node);

/// Whether `load` is contiguous along `across`, and far from it along `along`.
bool isTransposed(Expr load, Expr along, Expr across);

} // namespace tiletune::fusion
