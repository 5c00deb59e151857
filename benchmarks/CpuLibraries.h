#pragma once

#include "benchmarks/Workload.h"

namespace tiletune {

/// One way in which a vendor's library computes a workload, packing and reordering included.
struct LibraryCall {
  std::string name;
  std::function<void()> run;
};

/// Sets the libraries' thread count, and returns their names and versions.
std::string setUpLibraries(int threads);
/// Has the libraries' OpenMP threads spinning, as ours are before a timed run.
void wakeLibraries();
/// Every way to compute an f32 matmul or conv2d on these operands.
std::vector<LibraryCall> libraryCalls(const Workload &work, const std::vector<float *> &operands);

} // namespace tiletune
