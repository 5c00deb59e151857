#pragma once

// The bodies of the GPU check's steps. docs/cuda.md says what each shows.

#include "tests/gpu/check/Step.h"

namespace tiletune {

// SpeedChecks.cpp
void checkSpeed(StepContext &step, const Case &subject);
void compareWithTorch(StepContext &step);
void checkRepeatability(StepContext &step, const Case &subject);
void checkWarmCache(StepContext &step, const Case &subject);
void checkRegress(StepContext &step, const Case &subject);

// ResultChecks.cpp
void verifyOnGpu(StepContext &step, const Case &subject);
void compareWithEmulator(StepContext &step, const Case &subject);
void compareOutsideKernels(StepContext &step, const Case &subject);
void checkHazard(StepContext &step, const Case &subject);
void checkExport(StepContext &step, const Case &subject);
/// Runs those of gpu-tests that match a GoogleTest filter.
void runGpuTests(StepContext &step, const std::string &filter);

// ToolChecks.cpp
void recordNvidiaSmi(StepContext &step);
/// `tool` is memcheck, racecheck or synccheck.
void sanitize(StepContext &step, const Case &subject, const std::string &tool);
/// Requires `tool` to report the `fault` that is planted in the case.
void sanitizePlantedFault(StepContext &step, const Case &subject, const std::string &tool,
                          const std::string &fault);
void compareCounters(StepContext &step, const Case &subject);

} // namespace tiletune
