add_executable(look-up LookUp.cpp)
target_link_libraries(look-up PRIVATE tiletune-tuner)
set_target_properties(look-up PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
