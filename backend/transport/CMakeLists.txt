tarry_part(tarry_transport)

# These let its loops be vectorised, comparisons included. Neither changes a result.
set_source_files_properties(combine.cpp PROPERTIES
  COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
