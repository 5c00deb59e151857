#pragma once

#include <nanobind/nanobind.h>

namespace tiletune::inline python {

/// Adds the class Kernel, which runs a CompiledKernel on arrays that support DLPack.
void bindKernel(nanobind::module_ &module);

} // namespace tiletune::inline python
