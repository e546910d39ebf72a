find_package(GTest REQUIRED)
include(GoogleTest)

# The emulator switches stacks and protects memory in ways that are particular to x86-64.
if(TARRY_HAS_CUDA AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(TARRY_EMULATES_CUDA ON)
endif()

# Test bodies are large and run once, so optimising them costs more than it saves. AddressSanitizer
# checks the library without their help, and so they come from the ordinary build's ccache.
# ThreadSanitizer has to see all synchronization, theirs too.
function(tarry_compile_as_test target)
  target_compile_options(${target} PRIVATE -O0)
  if(TARRY_SANITIZE STREQUAL address)
    set_target_properties(${target} PROPERTIES TARRY_UNINSTRUMENTED ON)
  endif()
  if(NOT target STREQUAL tarry_test_headers)
    target_precompile_headers(${target} REUSE_FROM tarry_test_headers)
  endif()
endfunction()

tarry_precompile(tarry_test_headers <filesystem> <fstream> <future> <random> <gmock/gmock.h>)
tarry_compile_as_test(tarry_test_headers)
target_link_libraries(tarry_test_headers PRIVATE GTest::gmock)
# GCC refuses a header that was compiled for a library in a program, and the reverse.
set_target_properties(tarry_test_headers PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(tarry_test_headers PRIVATE ${CMAKE_CXX_COMPILE_OPTIONS_PIE})

set(cpu_environment TARRY_VERIFY=1)
if(TARRY_SANITIZE)
  list(APPEND cpu_environment TARRY_TEST_SAMPLE=1)
endif()
set(emulated_environment LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/stand_ins
  TARRY_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache TARRY_VERIFY=1)

# tarry_label_needs(LABEL TARGET...) adds to the target tests_LABEL, which builds what the tests
# with that label need. tarry_test calls it; a test from add_test has to call it itself.
function(tarry_label_needs label)
  if(NOT TARGET tests_${label})
    add_custom_target(tests_${label})
  endif()
  add_dependencies(tests_${label} ${ARGN})
endfunction()

# Registers each test of a program with CTest. LIST is a name for this registration.
function(tarry_discover_tests name)
  cmake_parse_arguments(EACH "" "LIST;PREFIX;TIMEOUT" "LABELS;ENVIRONMENT" ${ARGN})
  set(tests ${name}_${EACH_LIST})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_LIST ${tests}
    TEST_PREFIX "${EACH_PREFIX}" PROPERTIES TIMEOUT ${EACH_TIMEOUT})

  # gtest_discover_tests would flatten a list, so a script that CTest reads after it sets these.
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${tests}.cmake)
  file(CONFIGURE OUTPUT ${script} @ONLY CONTENT [=[
foreach(test IN LISTS @tests@)
  set_tests_properties("${test}" PROPERTIES
    LABELS [[@EACH_LABELS@]] ENVIRONMENT [[@EACH_ENVIRONMENT@]]
    FAIL_REGULAR_EXPRESSION "Sanitizer: ;: runtime error: ")
endforeach()
]=])
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# Registers each test of a program for the emulated GPU. ARGN adds to its environment.
function(tarry_emulated_tests name labels)
  add_dependencies(${name} tarry_cuda tarry_stand_ins)
  tarry_discover_tests(${name} LIST emulated PREFIX emulated/ TIMEOUT 600
    LABELS cuda-emulated ${labels} ENVIRONMENT ${emulated_environment} ${ARGN})
endfunction()

# tarry_test(NAME [ON_GPU] [EMULATED_ONLY] [OWN_MAIN] [LABELS ...] [LIBRARIES ...]) builds the
# sources in this folder into one test program.
#   ON_GPU         Its tests also run with TARRY_TEST_DEVICE=cuda: one by one on the emulated GPU
#                  (label cuda-emulated), and as a whole on a real one (label cuda).
#   EMULATED_ONLY  It links the stand-ins, and runs only on them. Its tests name their devices.
#                  There is no such target unless TARRY_EMULATES_CUDA.
#   OWN_MAIN       It does without support/main.cpp.
#   LABELS         CTest labels for its tests, on the CPU and on the emulated GPU.
function(tarry_test name)
  cmake_parse_arguments(TEST "ON_GPU;EMULATED_ONLY;OWN_MAIN" "" "LABELS;LIBRARIES" ${ARGN})
  if(TEST_EMULATED_ONLY AND NOT TARRY_EMULATES_CUDA)
    return()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  tarry_compile_as_test(${name})
  target_link_libraries(${name} PRIVATE tarry tarry_internal GTest::gmock ${TEST_LIBRARIES})
  if(NOT TEST_OWN_MAIN)
    target_link_libraries(${name} PRIVATE tarry_test_main)
  endif()
  foreach(label IN LISTS TEST_LABELS)
    tarry_label_needs(${label} ${name})
  endforeach()

  if(TEST_EMULATED_ONLY)
    target_link_libraries(${name} PRIVATE tarry_emulated_gpu)
    tarry_emulated_tests(${name} "${TEST_LABELS}")
    return()
  endif()
  tarry_discover_tests(${name} LIST cpu TIMEOUT 300
    LABELS ${TEST_LABELS} ENVIRONMENT ${cpu_environment})
  if(TEST_ON_GPU)
    add_test(NAME cuda/${name} COMMAND ${name})
    set_tests_properties(cuda/${name} PROPERTIES LABELS cuda SKIP_RETURN_CODE 77 TIMEOUT 1800
      RESOURCE_LOCK gpu ENVIRONMENT "TARRY_TEST_DEVICE=cuda;TARRY_VERIFY=1")
    if(TARRY_EMULATES_CUDA)
      tarry_emulated_tests(${name} "${TEST_LABELS}" TARRY_TEST_SAMPLE=1 TARRY_TEST_DEVICE=cuda)
    endif()
  endif()
endfunction()

# Each folder with a CMakeLists.txt is one program.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
if(TARRY_SANITIZE STREQUAL thread)
  list(FILTER suites INCLUDE REGEX
    "/tests/(support|backend/(runtime|transport)|core/(record|distributed|dumps)|sync/.*|hosts)/CMakeLists")
elseif(TARRY_SANITIZE STREQUAL address)
  list(FILTER suites EXCLUDE REGEX "/tests/(gpu_check|scripts|soak|sync/.*|hosts)/CMakeLists")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# The emulator and every stand-in, now that all have been declared.
if(TARRY_EMULATES_CUDA)
  get_target_property(stand_ins tarry_stand_ins MANUALLY_ADDED_DEPENDENCIES)
  add_library(tarry_emulated_gpu INTERFACE)
  target_link_libraries(tarry_emulated_gpu INTERFACE ${stand_ins})
endif()
