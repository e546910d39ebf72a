tarry_part(tarry_transport)

# Lets the compiler turn the comparisons in these loops into vector selects.
set_source_files_properties(combine.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
