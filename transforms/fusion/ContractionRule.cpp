#include "transforms/fusion/Fuse.h"
#include "transforms/fusion/Rules.h"

namespace tiletune::fusion {

using Kind = Node::Kind;

std::optional<Product> matchProduct(Expr sum) {
  if (sum->kind != Kind::Reduce)
    return std::nullopt;
  Expr term = sum->operands[0];
  if ((sum->name != "arith.addf" || !term->is("arith.mulf")) &&
      (sum->name != "arith.addi" || !term->is("arith.muli") || term->type.isIndex() ||
       term->type.isInteger(1)))
    return std::nullopt;
  const auto narrow = [](Expr factor) {
    return factor->is("arith.extf") ? factor->operands[0] : factor;
  };
  return Product{sum, narrow(term->operands[0]), narrow(term->operands[1])};
}

Product withByteFactors(const Product &product) {
  const auto isWidenedByte = [](Expr factor) {
    return factor->is("arith.extsi") && factor->operands[0]->type.isInteger(8) &&
           isPlainLoad(factor);
  };
  return isWidenedByte(product.left) && isWidenedByte(product.right)
             ? Product{product.sum, product.left->operands[0], product.right->operands[0]}
             : product;
}

bool suitsTma(Expr factor, Expr inner, Expr outer) {
  if (factor->kind != Kind::Load || truthOf(factor->operands[1]) != true ||
      isEmbedded(factor->source))
    return false;
  Expr offset = factor->operands[0];
  const auto isAligned = [&](std::int64_t elements) {
    return elements >= 0 && elements * factor->type.getIntOrFloatBitWidth() % 128 == 0;
  };
  return strideOf(offset, inner) == 1 && strideOf(offset, outer) > 0 &&
         isAligned(constantOf(offset)) && llvm::all_of(termsOf(offset), [&](const Term &term) {
           return term.index == inner || (isAligned(term.factor) && term.index->least >= 0);
         });
}

bool isPlainLoad(Expr factor) {
  if (factor->is("arith.extf") || factor->is("arith.extsi") || factor->is("arith.extui"))
    return isPlainLoad(factor->operands[0]);
  if (factor->kind != Kind::Load)
    return false;
  return llvm::all_of(nodesOf(factor->operands), [](Expr node) {
    return node->kind == Kind::Loop || node->kind == Kind::Sum || node->kind == Kind::Within ||
           node->kind == Kind::Constant || node->is("arith.andi");
  });
}

bool readsOnlyConstants(Expr factor) {
  const Exprs nodes = nodesOf(factor);
  return llvm::any_of(nodes, [](Expr node) { return node->kind == Kind::Load; }) &&
         llvm::all_of(nodes,
                      [](Expr node) { return !node->source || isConstantArgument(node->source); });
}

std::optional<ContractionForm> matchContraction(const FusedKernel &kernel) {
  Exprs reductions = nodesOf(kernel.roots());
  llvm::erase_if(reductions, [](Expr node) { return !node->reduces(); });
  const std::optional<Product> product =
      reductions.size() == 1 ? matchProduct(reductions[0]) : std::nullopt;
  if (!product || llvm::any_of(kernel.stores, [&](const Store &store) {
        return store.offset->free.size() != kernel.loops.size();
      }))
    return std::nullopt;
  ContractionForm form{.kernel = kernel, .product = *product, .k = product->sum->bound};
  for (Expr loop : kernel.loops) {
    const bool left = product->left->dependsOn(loop);
    if (left == product->right->dependsOn(loop))
      form.batch.push_back(loop);
    else
      (left ? form.m : form.n).push_back(loop);
  }
  if (form.m.empty() || form.n.empty() || !product->left->dependsOnAny(form.k) ||
      !product->right->dependsOnAny(form.k))
    return std::nullopt;
  const auto pace = [&](const Exprs &loops) {
    return strideOf(kernel.stores[0].offset, loops.back());
  };
  if (pace(form.m) < pace(form.n))
    form.swapOperands();
  return form;
}

} // namespace tiletune::fusion
