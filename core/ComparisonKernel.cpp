#include "core/ComparisonKernel.h"

namespace tiletune::inline core {

// It must accept exactly what findMismatch in runtime/verify/Comparison.cpp accepts.
std::string_view comparisonKernelSource() {
  return R"mlir(
// The size is only an upper bound.
!words = memref<137438953472xi64>

// The value of the element in the low bits of %bits. %type counts as ElementType does.
func.func private @decode(%bits: i64, %type: i32, %unusedBits: i64) -> f64 {
  %f16 = arith.constant 5 : i32
  %bf16 = arith.constant 6 : i32
  %f64 = arith.constant 8 : i32
  %f8E4M3FN = arith.constant 9 : i32
  %i1 = arith.constant 0 : i32
  %sixteen = arith.constant 16 : i32
  %low16 = arith.trunci %bits : i64 to i16
  %low32 = arith.trunci %bits : i64 to i32
  %half = arith.bitcast %low16 : i16 to f16
  %fromHalf = arith.extf %half : f16 to f32
  %raised = arith.shli %low32, %sixteen : i32
  %isBf16 = arith.cmpi eq, %type, %bf16 : i32
  %singleBits = arith.select %isBf16, %raised, %low32 : i32
  %fromBits = arith.bitcast %singleBits : i32 to f32
  %isF16 = arith.cmpi eq, %type, %f16 : i32
  %wider = arith.select %isF16, %fromHalf, %fromBits : f32
  %low8 = arith.trunci %bits : i64 to i8
  %e4m3 = arith.bitcast %low8 : i8 to f8E4M3FN
  %e5m2 = arith.bitcast %low8 : i8 to f8E5M2
  %fromE4m3 = arith.extf %e4m3 : f8E4M3FN to f32
  %fromE5m2 = arith.extf %e5m2 : f8E5M2 to f32
  %isE4m3 = arith.cmpi eq, %type, %f8E4M3FN : i32
  %fromByte = arith.select %isE4m3, %fromE4m3, %fromE5m2 : f32
  %isByte = arith.cmpi uge, %type, %f8E4M3FN : i32
  %single = arith.select %isByte, %fromByte, %wider : f32
  %fromSingle = arith.extf %single : f32 to f64
  %double = arith.bitcast %bits : i64 to f64
  %isF64 = arith.cmpi eq, %type, %f64 : i32
  %real = arith.select %isF64, %double, %fromSingle : f64
  %isFloat = arith.cmpi uge, %type, %f16 : i32
  %value = scf.if %isFloat -> f64 {
    scf.yield %real : f64
  } else {
    %top = arith.shli %bits, %unusedBits : i64
    %signed = arith.shrsi %top, %unusedBits : i64
    %isI1 = arith.cmpi eq, %type, %i1 : i32
    %integer = arith.select %isI1, %bits, %signed : i64
    %whole = arith.sitofp %integer : i64 to f64
    scf.yield %whole : f64
  }
  return %value : f64
}

func.func private @clamp(%value: f64, %largest: f64) -> f64 {
  %lowest = arith.negf %largest : f64
  %isAbove = arith.cmpf ogt, %value, %largest : f64
  %isBelow = arith.cmpf olt, %value, %lowest : f64
  %capped = arith.select %isAbove, %largest, %value : f64
  %clamped = arith.select %isBelow, %lowest, %capped : f64
  return %clamped : f64
}

func.func private @magnitude(%value: f64) -> f64 {
  %mask = arith.constant 0x7fffffffffffffff : i64
  %bits = arith.bitcast %value : f64 to i64
  %cleared = arith.andi %bits, %mask : i64
  %result = arith.bitcast %cleared : i64 to f64
  return %result : f64
}

func.func private @isClose(%got: f64, %want: f64, %relative: f64, %absolute: f64, %largest: f64)
    -> i1 {
  %gotNan = arith.cmpf uno, %got, %got : f64
  %wantNan = arith.cmpf uno, %want, %want : f64
  %bothNan = arith.andi %gotNan, %wantNan : i1
  %wanted = func.call @magnitude(%want) : (f64) -> f64
  %isSaturated = arith.cmpf oeq, %wanted, %largest : f64
  %clamped = func.call @clamp(%got, %largest) : (f64, f64) -> f64
  %a = arith.select %isSaturated, %got, %clamped : f64
  %b = func.call @clamp(%want, %largest) : (f64, f64) -> f64
  %difference = arith.subf %a, %b : f64
  %error = func.call @magnitude(%difference) : (f64) -> f64
  %size = func.call @magnitude(%b) : (f64) -> f64
  %scaled = arith.mulf %relative, %size : f64
  %allowed = arith.addf %absolute, %scaled : f64
  %isWithin = arith.cmpf ole, %error, %allowed : f64
  %isEqual = arith.cmpf oeq, %got, %want : f64
  %isSame = arith.ori %isEqual, %bothNan : i1
  %result = arith.ori %isSame, %isWithin : i1
  return %result : i1
}

// Sets %mismatch if the first %pairs pairs of words of the two buffers differ. The elements from
// byte %begin up to byte %end are compared by value, with the tolerance, once they are clamped to
// +-%largest. Everywhere else each bit counts. The launch may have fewer blocks than are declared
// here, and %threads is the number of its threads.
func.func @compare(%got: !words, %want: !words, %mismatch: memref<1xi32>, %pairs: i64, %begin: i64,
                   %end: i64, %type: i32, %elementBytes: i32, %relative: f64, %absolute: f64,
                   %largest: f64, %threads: i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c256 = arith.constant 256 : index
  %mostBlocks = arith.constant 65535 : index
  gpu.launch blocks(%block, %by, %bz) in (%gx = %mostBlocks, %gy = %c1, %gz = %c1)
             threads(%thread, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i64
    %eight = arith.constant 8 : i64
    %sixteen = arith.constant 16 : i64
    %sixtyThree = arith.constant 63 : i64
    %sixtyFour = arith.constant 64 : i64
    %ones = arith.constant -1 : i64
    %set = arith.constant 1 : i32
    %false = arith.constant false
    %size = arith.extui %elementBytes : i32 to i64
    %elementBits = arith.muli %size, %eight : i64
    %unusedBits = arith.subi %sixtyFour, %elementBits : i64
    %mask = arith.shrui %ones, %unusedBits : i64
    %count = arith.index_cast %pairs : i64 to index
    %stride = arith.index_cast %threads : i64 to index
    %blockStart = arith.muli %block, %c256 : index
    %first = arith.addi %blockStart, %thread : index
    scf.for %pair = %first to %count step %stride {
      %word = arith.muli %pair, %c2 : index
      %gotPair = vector.load %got[%word] : !words, vector<2xi64>
      %wantPair = vector.load %want[%word] : !words, vector<2xi64>
      %gotLow = vector.extract %gotPair[0] : i64 from vector<2xi64>
      %gotHigh = vector.extract %gotPair[1] : i64 from vector<2xi64>
      %wantLow = vector.extract %wantPair[0] : i64 from vector<2xi64>
      %wantHigh = vector.extract %wantPair[1] : i64 from vector<2xi64>
      %lowDiffers = arith.cmpi ne, %gotLow, %wantLow : i64
      %highDiffers = arith.cmpi ne, %gotHigh, %wantHigh : i64
      %differs = arith.ori %lowDiffers, %highDiffers : i1
      scf.if %differs {
        %number = arith.index_cast %pair : index to i64
        %start = arith.muli %number, %sixteen : i64
        scf.for %byte = %zero to %sixteen step %size : i64 {
          %isHigh = arith.cmpi uge, %byte, %eight : i64
          %bit = arith.muli %byte, %eight : i64
          %shift = arith.andi %bit, %sixtyThree : i64
          %gotWord = arith.select %isHigh, %gotHigh, %gotLow : i64
          %wantWord = arith.select %isHigh, %wantHigh, %wantLow : i64
          %gotShifted = arith.shrui %gotWord, %shift : i64
          %wantShifted = arith.shrui %wantWord, %shift : i64
          %gotBits = arith.andi %gotShifted, %mask : i64
          %wantBits = arith.andi %wantShifted, %mask : i64
          %bitsDiffer = arith.cmpi ne, %gotBits, %wantBits : i64
          scf.if %bitsDiffer {
            %position = arith.addi %start, %byte : i64
            %hasBegun = arith.cmpi uge, %position, %begin : i64
            %beforeEnd = arith.cmpi ult, %position, %end : i64
            %byValue = arith.andi %hasBegun, %beforeEnd : i1
            %a = func.call @decode(%gotBits, %type, %unusedBits) : (i64, i32, i64) -> f64
            %b = func.call @decode(%wantBits, %type, %unusedBits) : (i64, i32, i64) -> f64
            %isClose = func.call @isClose(%a, %b, %relative, %absolute, %largest)
              : (f64, f64, f64, f64, f64) -> i1
            %passes = arith.andi %byValue, %isClose : i1
            %fails = arith.cmpi eq, %passes, %false : i1
            scf.if %fails {
              memref.store %set, %mismatch[%c0] : memref<1xi32>
            }
          }
        }
      }
    }
    gpu.terminator
  } {tiletune.name = "tiletune_compare"}
  return
}
)mlir";
}

} // namespace tiletune::inline core
