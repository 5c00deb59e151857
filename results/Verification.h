#pragma once

// How thoroughly a trial was verified, as it is stored and as it is put to the user.

#include "results/Records.h"

namespace tiletune::inline results {

std::string_view nameOf(Verification verification);
/// Any text but the name of another level is Earlier.
Verification parseVerification(std::string_view name);
/// A JSON array; empty text for none.
std::string dumpGaps(const std::vector<std::string> &gaps);
std::vector<std::string> parseGaps(std::string_view text);

/// Whether it has a time, but may not win before it gets the full verification.
inline bool awaitsVerification(const Trial &trial) {
  return trial.time && trial.verification != Verification::Full;
}

/// Whether the emulator left out some blocks, or some checks in them.
inline bool isPartialPass(const Trial &trial) {
  return trial.status == Status::Checked && trial.coverage < 1;
}

/// The level's public name, or "none" for an imported time. Empty unless the trial passed.
std::string_view verificationNameOf(const Trial &trial, const Study &study);
/// The same in words, with what to do about a level that is not the full one.
std::string describeVerification(const Trial &trial, const Study &study);
/// The shares of a kernel's blocks that the emulator ran, and that it searched for races.
std::string describeBlocks(const Trial &trial);
/// A gap as a line of its own.
std::string describeGap(const std::string &gap);
/// A line for a level that is not the full one, and for each gap.
std::vector<std::string> caveatsOf(const Trial &trial, const Study &study);

} // namespace tiletune::inline results
