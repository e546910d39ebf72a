# Precompiled headers. Parsing the standard library and GoogleTest can take half of an unoptimised
# compilation. They hold none of Tarry's own headers, so that no edit invalidates them, and
# clang-tidy goes without them, so that it still finds a missing include.

set(TARRY_PRECOMPILED_HEADERS
  <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <condition_variable> <deque> <functional>
  <map> <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <string> <thread>
  <unordered_map> <variant> <vector> <fmt/core.h>)

# Where a source's flags do not suit the header, GCC parses it as usual. Clang would give up.
set(CMAKE_PCH_WARN_INVALID OFF)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# Without these settings, ccache keeps nothing that uses a precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "(^|/)ccache$" AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# tarry_precompile(NAME [HEADER...]) makes a target for REUSE_FROM, of the headers above and these.
function(tarry_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt Threads::Threads)
  target_precompile_headers(${name} PRIVATE ${TARRY_PRECOMPILED_HEADERS} ${ARGN})
endfunction()
