#pragma once

#include "core/Protocol.h"

#include "mlir/IR/Diagnostics.h"

namespace tiletune::inline transforms_support {

/// Collects what MLIR reports while it lives.
class DiagnosticLog {
public:
  explicit DiagnosticLog(mlir::MLIRContext &context);

  /// The first error, then its notes. Later errors only say that the first one propagated.
  std::vector<Diagnostic> firstError() const;
  const std::vector<Diagnostic> &warnings() const { return warningList; }

private:
  std::vector<Diagnostic> error;
  std::vector<Diagnostic> warningList;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace tiletune::inline transforms_support
