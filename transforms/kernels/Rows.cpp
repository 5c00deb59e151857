#include "transforms/kernels/Rows.h"

namespace tiletune::kernels {

void computeAcrossRows(Frame &frame, const fusion::RowsForm &form) {
  const SmallVector<Store, 2> columnStores = form.columnStores();
  frame.hoist(fusion::rootsOf(columnStores), form.columns);
  storeAll(frame, form.rowStores());
  forEachIteration(frame, form.columns, {}, [&](Frame &column, const Values &) {
    storeAll(column, columnStores);
    return Values();
  });
}

void generateRows(Emitter &emit, const fusion::RowsForm &form, std::int64_t splits,
                  llvm::function_ref<void(const fusion::RowsForm &)> generate) {
  const auto parts = fusion::splitReductions(form, splits, [&](std::int64_t size, Type element) {
    return emit.inWorkspace(size, element);
  });
  generate(parts ? parts->first : form);
  if (parts)
    generate(parts->second);
}

Exprs termsOf(const fusion::RowsForm::Pass &pass) {
  Exprs terms;
  for (Expr reduction : pass.reductions)
    terms.push_back(reduction->operands[0]);
  return terms;
}

} // namespace tiletune::kernels
