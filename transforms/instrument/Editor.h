#pragma once

#include "transforms/instrument/Reductions.h"

#include "mlir/IR/Builders.h"

#include <functional>

namespace tiletune::inline transforms_instrument {

/// Adds code that reads and writes the controls to a kernel. Edits are planned on the unchanged
/// kernel, which is what DataFlow describes, and made afterwards.
class Editor : public mlir::ImplicitLocOpBuilder {
public:
  /// `controls` is the kernel's last argument.
  Editor(mlir::BlockArgument controls, PayloadFacts &facts);

  /// Returns the place of a new site at `op`.
  std::int64_t addSite(Site site, mlir::Operation *op);
  void plan(std::function<void()> edit) { edits.push_back(std::move(edit)); }
  void makeEdits();

  /// An i64 that is loaded once, at the kernel's start.
  mlir::Value control(Control which);
  /// Whether the fault of this site is to be committed.
  mlir::Value isChosen(std::int64_t site);
  /// Reports the site as undefined if `condition`, or any lane of it, holds.
  void reportIf(mlir::Value condition, std::int64_t site);
  /// A scalar, or a vector of equal lanes.
  mlir::Value constant(mlir::Type type, double number);
  mlir::Value select(mlir::Value condition, mlir::Value yes, mlir::Value no);
  /// Has the users of the result of `op` use what `change` makes of it.
  void replaceResult(mlir::Operation *op, llvm::function_ref<mlir::Value(mlir::Value)> change);

  template <typename Op, typename... Arguments>
  mlir::Value make(const Arguments &...arguments) {
    return Op::create(*this, getLoc(), arguments...);
  }

private:
  mlir::BlockArgument controls;
  PayloadFacts &facts;
  std::array<mlir::Value, controlCount> loaded;
  std::vector<std::function<void()>> edits;
};

/// Plans the faults of Control::Site.
void planFaults(Editor &editor, const DataFlow &flow, llvm::ArrayRef<Accumulation> accumulations);
/// Plans to report undefined behaviour, and to go on safely instead.
void planGuards(Editor &editor, const DataFlow &flow, mlir::Block &body);
/// Plans Control::Noise. Returns whether any op rounds.
bool planNoise(Editor &editor, const DataFlow &flow, llvm::ArrayRef<Accumulation> accumulations);

} // namespace tiletune::inline transforms_instrument
