add_library(tiletune-tuner STATIC
  Budget.cpp
  Builder.cpp
  Finals.cpp
  Ledger.cpp
  LiveEvaluator.cpp
  Provenance.cpp
  Summary.cpp
  TuningLoop.cpp
  expression/Expression.cpp
  expression/Functions.cpp
  expression/Operators.cpp
  expression/Parser.cpp
  expression/Tokens.cpp
  search/Order.cpp
  search/Strategy.cpp
  space/Formula.cpp
  space/JsonField.cpp
  space/LenientJson.cpp
  space/Problem.cpp
  space/Space.cpp
  space/SpaceFile.cpp
  space/Template.cpp
  space/TextFile.cpp
  space/ValidSet.cpp
  space/Walk.cpp
  workers/CompilePool.cpp
  workers/RunnerLink.cpp
  workers/Worker.cpp)
target_link_libraries(tiletune-tuner PUBLIC tiletune-results)

add_program(tune
  SOURCES
    cli/BestCommand.cpp
    cli/Console.cpp
    cli/Devices.cpp
    cli/DoctorCommand.cpp
    cli/Query.cpp
    cli/SpaceCommand.cpp
    cli/SummaryText.cpp
    cli/TrialsCommand.cpp
    cli/TuneCommand.cpp
    cli/main.cpp
  LIBRARIES tiletune-tuner CLI11::CLI11)
