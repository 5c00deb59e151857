include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"

def Tiletune_Dialect : Dialect {
  let name = "tiletune";
  let summary = "The ops that the kernel generators emit";
  let cppNamespace = "::tiletune::ops";
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
  let hasCanonicalizer = 1; // See MaskedWrites.cpp.
  // The inherited ones compile to no code at all, and their unwind entries could hide another's.
  let extraClassDeclaration = [{
    void printAttribute(::mlir::Attribute, ::mlir::DialectAsmPrinter &) const override {}
    void printType(::mlir::Type, ::mlir::DialectAsmPrinter &) const override {}
  }];
}

def BuffersOp : Op<Tiletune_Dialect, "buffers",
                   [AttrSizedOperandSegments, DestinationStyleOpInterface, NoTerminator, SingleBlock]> {
  let summary = "Embeds a region on flat memrefs in a function on tensors";
  let description = [{
    The region receives each operand as a one-dimensional memref. It reads the inputs, and reads and
    writes the outputs, which come last. Bufferizing inlines it. Unlike a pair of `to_buffer` and
    `to_tensor`, the op tells the analysis that the accesses are interleaved.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs, 
                       Variadic<AnyStaticShapeTensor>:$outputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `(` $inputs `)` `into` $outputs attr-dict `:` functional-type(operands, results) $region
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }
  }];
  let hasVerifier = 1;
}
