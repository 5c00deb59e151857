include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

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

def TensorMapOp : Op<Tiletune_Dialect, "tensor_map", [Pure]> {
  let summary = "The address of a tensor map for TMA";
  let description = [{
    Within a GPU kernel, it describes a flat buffer as `cuTensorMapEncodeTiled` would, with the
    innermost dimension first. `offset`, `strides` and `swizzle` are in bytes. The map becomes a
    parameter of the kernel, which the launch fills in.
  }];
  let arguments = (ins AnyStaticShapeMemRef:$buffer, I64Attr:$offset, DenseI64ArrayAttr:$sizes,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$box, I64Attr:$swizzle);
  let results = (outs AnyType:$map);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer) `->` type($map)";
}
