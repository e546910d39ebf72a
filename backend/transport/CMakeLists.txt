find_package(Gloo CONFIG QUIET)
if(NOT Gloo_FOUND)
  message(FATAL_ERROR "Gloo, which carries CPU collectives between hosts, was not found. "
    "Install it (Debian: apt-get install libgloo-dev), or set Gloo_ROOT to its prefix.")
endif()

tarry_part(tarry_transport LIBRARIES gloo)

# Searched last, so only for a header that Gloo's own folder lacks.
set_source_files_properties(gloo/wire.cpp PROPERTIES
  COMPILE_OPTIONS "-idirafter${CMAKE_CURRENT_SOURCE_DIR}/gloo/missing")

# These let its loops be vectorised, comparisons included. Neither changes a result.
set_source_files_properties(combine.cpp PROPERTIES
  COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
