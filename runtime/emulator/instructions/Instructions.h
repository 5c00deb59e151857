#pragma once

// The families of instructions, one to a file. Their meaning is that of the PTX ISA.

#include "runtime/emulator/instructions/Decoder.h"

namespace tiletune::inline runtime_emulator_instructions {

void addBarriers(InstructionTable &table);
void addBitFields(InstructionTable &table);
void addComparisons(InstructionTable &table);
void addControlFlow(InstructionTable &table);
void addMatrices(InstructionTable &table);
void addMbarriers(InstructionTable &table);
void addMemoryAccesses(InstructionTable &table);
void addMoves(InstructionTable &table);
void addWarpExchanges(InstructionTable &table);

void decodeIntegerArithmetic(Decoder &decoder, ValueType type);
void decodeFloatArithmetic(Decoder &decoder, ValueType type);
void decodeConversion(Decoder &decoder);
void decodeAsyncCopy(Decoder &decoder);
void decodeTensorCopy(Decoder &decoder);
void decodeWarpBarrier(Decoder &decoder);
void decodeWgmma(Decoder &decoder);

} // namespace tiletune::inline runtime_emulator_instructions
