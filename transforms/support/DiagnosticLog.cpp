#include "transforms/support/DiagnosticLog.h"

#include "core/Text.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace tiletune::inline transforms_support {
namespace {

constexpr std::size_t maxMessageBytes = 1000;
constexpr std::size_t maxKept = 8;

Diagnostic convert(const mlir::Diagnostic &diagnostic) {
  Diagnostic result;
  result.message = abbreviate(trim(diagnostic.str()), maxMessageBytes);
  if (auto place = diagnostic.getLocation()->findInstanceOf<mlir::FileLineColLoc>()) {
    result.file = place.getFilename().str();
    result.line = static_cast<int>(place.getLine());
    result.column = static_cast<int>(place.getColumn());
  }
  return result;
}

} // namespace

DiagnosticLog::DiagnosticLog(mlir::MLIRContext &context)
    : handler(&context, [this](mlir::Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error && error.empty()) {
          error.push_back(convert(diagnostic));
          for (const mlir::Diagnostic &note : diagnostic.getNotes())
            if (error.size() < maxKept)
              error.push_back(convert(note));
        } else if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Warning &&
                   warningList.size() < maxKept) {
          warningList.push_back(convert(diagnostic));
        }
      }) {}

std::vector<Diagnostic> DiagnosticLog::firstError() const {
  if (error.empty())
    return {{.message = "MLIR failed without a message"}};
  return error;
}

} // namespace tiletune::inline transforms_support
