#include "transforms/kernels/Computation.h"

namespace tiletune::kernels {
namespace {

SmallVector<Linear *> formsOf(Computation &computation) {
  SmallVector<Linear *> forms;
  for (Access *access : computation.accesses()) {
    forms.push_back(&access->offset);
    for (Bound &bound : access->bounds)
      forms.push_back(&bound.position);
    llvm::append_range(forms, llvm::make_pointer_range(access->coordinates));
  }
  return forms;
}

} // namespace

Index Linear::at(const Point &point) const {
  Index sum = constant;
  for (auto [index, factor] : llvm::zip_equal(point, factors))
    sum = sum + (index * factor);
  return sum;
}

void Linear::add(const Linear &other, std::int64_t times) {
  for (auto [mine, theirs] : llvm::zip_equal(factors, other.factors))
    mine += theirs * times;
  constant += other.constant * times;
}

SmallVector<Access *> Computation::accesses() {
  SmallVector<Access *> all = {&output, &initial};
  llvm::append_range(all, llvm::make_pointer_range(inputs));
  llvm::append_range(all, llvm::make_pointer_range(epilogueInputs));
  return all;
}

unsigned Computation::addLoop(std::int64_t extent, bool reduction) {
  for (Linear *form : formsOf(*this))
    form->factors.push_back(0);
  extents.push_back(extent);
  reduces.push_back(reduction);
  return rank() - 1;
}

bool Computation::merge(unsigned loop, unsigned inner) {
  const SmallVector<Linear *> forms = formsOf(*this);
  const auto continues = [&](const Linear *form) {
    return form->factors[loop] == form->factors[inner] * extents[inner];
  };
  if (inner == rank() || reduces[loop] != reduces[inner] || !llvm::all_of(forms, continues))
    return false;
  extents[inner] *= std::exchange(extents[loop], 1);
  for (Linear *form : forms)
    form->factors[loop] = 0;
  return true;
}

void Computation::simplify() {
  for (unsigned loop = rank(); loop-- > 0;) {
    if (extents[loop] != 1 && !merge(loop, loop + 1))
      continue;
    for (Linear *form : formsOf(*this))
      form->factors.erase(form->factors.begin() + loop);
    extents.erase(extents.begin() + loop);
    reduces.erase(reduces.begin() + loop);
  }
}

Bound Computation::boundOf(unsigned loop) const {
  Bound bound{{Sizes(rank(), 0)}, extents[loop]};
  bound.position.factors[loop] = 1;
  return bound;
}

std::optional<unsigned> contiguousLoop(const Access &access) {
  for (unsigned loop = access.offset.factors.size(); loop-- > 0;)
    if (access.stride(loop) == 1)
      return loop;
  return std::nullopt;
}

} // namespace tiletune::kernels
