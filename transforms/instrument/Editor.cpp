#include "transforms/instrument/Editor.h"

#include "llvm/Support/Path.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::inline transforms_instrument {

Editor::Editor(BlockArgument controls, PayloadFacts &facts)
    : ImplicitLocOpBuilder(controls.getLoc(), controls.getContext()), controls(controls),
      facts(facts) {}

std::int64_t Editor::addSite(Site site, Operation *op) {
  site.place = op->getName().getStringRef();
  // The body of a named op has no place of its own.
  while (!op->getLoc()->findInstanceOf<FileLineColLoc>() && op->getParentOp())
    op = op->getParentOp();
  if (auto location = op->getLoc()->findInstanceOf<FileLineColLoc>())
    site.place += (" at " + llvm::sys::path::filename(location.getFilename().strref()) + ":" +
                   Twine(location.getLine()))
                      .str();
  facts.sites.push_back(std::move(site));
  return std::ssize(facts.sites) - 1;
}

void Editor::makeEdits() {
  for (const std::function<void()> &edit : std::exchange(edits, {}))
    edit();
}

mlir::Value Editor::control(Control which) {
  mlir::Value &value = loaded.at(static_cast<std::size_t>(which));
  if (!value) {
    const InsertionGuard guard(*this);
    setInsertionPointToStart(controls.getOwner());
    value = make<memref::LoadOp>(controls, constant(getIndexType(), static_cast<int>(which)));
  }
  return value;
}

mlir::Value Editor::isChosen(std::int64_t site) {
  return make<arith::CmpIOp>(arith::CmpIPredicate::eq, control(Control::Site),
                             constant(getI64Type(), static_cast<double>(site)));
}

void Editor::reportIf(mlir::Value condition, std::int64_t site) {
  if (auto lanes = dyn_cast<VectorType>(condition.getType()))
    condition = make<vector::ReductionOp>(
        vector::CombiningKind::OR,
        make<vector::ShapeCastOp>(VectorType::get(lanes.getNumElements(), getI1Type()), condition));
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  const InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  memref::StoreOp::create(*this, constant(getI64Type(), static_cast<double>(site + 1)), controls,
                          constant(getIndexType(), static_cast<int>(Control::Undefined)));
}

mlir::Value Editor::constant(Type type, double number) {
  const Type element = getElementTypeOrSelf(type);
  TypedAttr attribute;
  if (isa<FloatType>(element))
    attribute = getFloatAttr(element, number);
  else
    attribute = getIntegerAttr(element, static_cast<std::int64_t>(number));
  if (auto lanes = dyn_cast<VectorType>(type))
    attribute = DenseElementsAttr::get(lanes, ArrayRef<Attribute>(attribute));
  return make<arith::ConstantOp>(attribute);
}

mlir::Value Editor::select(mlir::Value condition, mlir::Value yes, mlir::Value no) {
  return make<arith::SelectOp>(condition, yes, no);
}

void Editor::replaceResult(Operation *op, function_ref<Value(mlir::Value)> change) {
  const auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
  setInsertionPointAfter(op);
  const mlir::Value changed = change(op->getResult(0));
  for (OpOperand *use : uses)
    use->set(changed);
}

} // namespace tiletune::inline transforms_instrument
