tarry_test(source_line_test)

set_source_files_properties(optimized.cpp PROPERTIES COMPILE_OPTIONS "-O2;-g1")
set_source_files_properties(without_lines.cpp PROPERTIES COMPILE_OPTIONS -g0)
