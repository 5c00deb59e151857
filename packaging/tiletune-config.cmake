# Defines tiletune::lookup, for tuner/Lookup.h.

include("${CMAKE_CURRENT_LIST_DIR}/tiletune-targets.cmake")

# The name under which a project that builds tiletune itself gets the same header.
if(NOT TARGET tiletune-tuner)
  add_library(tiletune-tuner INTERFACE IMPORTED)
  set_target_properties(tiletune-tuner PROPERTIES INTERFACE_LINK_LIBRARIES tiletune::lookup)
endif()
