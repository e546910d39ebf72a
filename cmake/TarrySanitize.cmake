# The flags for TARRY_SANITIZE. They leave out a target whose property TARRY_UNINSTRUMENTED is set.
if(NOT TARRY_SANITIZE)
  return()
endif()

if(TARRY_SANITIZE STREQUAL thread)
  set(sanitize -fsanitize=thread)
elseif(TARRY_SANITIZE STREQUAL address)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
else()
  message(FATAL_ERROR "TARRY_SANITIZE is thread, address or empty, not '${TARRY_SANITIZE}'")
endif()

# The tests are short, so optimising instrumented code costs more than it saves.
set(instrumented $<NOT:$<BOOL:$<TARGET_PROPERTY:TARRY_UNINSTRUMENTED>>>)
add_compile_options("$<${instrumented}:${sanitize};-O0>")
add_link_options(${sanitize})
