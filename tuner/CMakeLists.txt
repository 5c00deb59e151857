# The C that an exported library is made of.
foreach(template IN ITEMS library.h library.c cpu.c cuda.c)
  file(READ export/${template}.in ${template})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/${template}.in)
endforeach()
configure_file(export/Templates.h.in ${PROJECT_BINARY_DIR}/embedded/ExportTemplates.h @ONLY)

add_library(tiletune-tuner STATIC
  Budget.cpp
  Builder.cpp
  Finals.cpp
  Gate.cpp
  Jobs.cpp
  Ledger.cpp
  LiveEvaluator.cpp
  Lookup.cpp
  NewFiles.cpp
  Provenance.cpp
  Rebuild.cpp
  Replay.cpp
  Repro.cpp
  SpaceVersions.cpp
  Summary.cpp
  TrialLoop.cpp
  TrialStream.cpp
  TuningLoop.cpp
  WarmStart.cpp
  export/BenchmarkJson.cpp
  export/Cpuid.cpp
  export/CText.cpp
  export/Library.cpp
  export/ObjectAssembly.cpp
  export/Requirements.cpp
  expression/Expression.cpp
  expression/Functions.cpp
  expression/IntegerTest.cpp
  expression/Operators.cpp
  expression/Parser.cpp
  expression/Tokens.cpp
  formats/Csv.cpp
  formats/KernelTunerCache.cpp
  formats/RecordFile.cpp
  formats/ResultsJson.cpp
  formats/T1.cpp
  formats/T4Reader.cpp
  formats/T4Writer.cpp
  formats/TimeUnit.cpp
  init/Plan.cpp
  init/ScheduleWriter.cpp
  init/SpaceWriter.cpp
  search/Bayes.cpp
  search/Covariance.cpp
  search/FailureModel.cpp
  search/Features.cpp
  search/Genetic.cpp
  search/History.cpp
  search/Moves.cpp
  search/Order.cpp
  search/Posterior.cpp
  search/Speeds.cpp
  search/Strategy.cpp
  space/Choices.cpp
  space/Formula.cpp
  space/Gzip.cpp
  space/JsonField.cpp
  space/LenientJson.cpp
  space/MlirText.cpp
  space/Problem.cpp
  space/Shard.cpp
  space/Space.cpp
  space/SpaceFile.cpp
  space/Template.cpp
  space/TextFile.cpp
  space/ValidSet.cpp
  space/Walk.cpp
  workers/CompilePool.cpp
  workers/Crew.cpp
  workers/RunnerLink.cpp
  workers/RunnerPool.cpp
  workers/Site.cpp
  workers/WorkerLink.cpp)
target_include_directories(tiletune-tuner PRIVATE ${PROJECT_BINARY_DIR}/embedded)
target_link_libraries(tiletune-tuner PUBLIC tiletune-results Eigen3::Eigen PRIVATE ${ZLIB_ARCHIVE})

add_program(tune
  SOURCES
    cli/BestCommand.cpp
    cli/CommandLine.cpp
    cli/CompareCommand.cpp
    cli/Console.cpp
    cli/Devices.cpp
    cli/DeviceTuner.cpp
    cli/DoctorCommand.cpp
    cli/ExportCommand.cpp
    cli/GateOutput.cpp
    cli/ImportCommand.cpp
    cli/InitCommand.cpp
    cli/MergeCommand.cpp
    cli/OptionSet.cpp
    cli/Output.cpp
    cli/Query.cpp
    cli/RegressCommand.cpp
    cli/ReplayCommand.cpp
    cli/ReportCommand.cpp
    cli/ShowCommand.cpp
    cli/SpaceCommand.cpp
    cli/SummaryJson.cpp
    cli/SummaryText.cpp
    cli/TrialText.cpp
    cli/TrialsCommand.cpp
    cli/TuneCommand.cpp
    cli/main.cpp
  LIBRARIES tiletune-tuner tiletune-report CLI11::CLI11)
