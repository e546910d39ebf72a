find_package(hwy REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)

# -DBLA_VENDOR=... picks any other BLAS that has the C interface.
if(NOT DEFINED BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
  set(BLA_VENDOR OpenBLAS)
endif()
find_package(BLAS REQUIRED)

tarry_part(tarry_cpu LIBRARIES hwy::hwy ${SLEEF_LIBRARY} BLAS::BLAS)

# Every target is one more compilation of every kernel. This leaves AVX-512, AVX2, NEON and scalar.
set(disabled HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)
# Integers wrap and each op rounds on its own. The rest lets plain loops become vector code.
set(options
  -fwrapv -ffp-contract=off -ftree-vectorize -fopenmp-simd -fno-trapping-math -fno-math-errno)

# A sanitizer's build gets AVX2 or NEON at most, and one target is enough to find races.
if(TARRY_SANITIZE)
  string(APPEND disabled |HWY_AVX3)
  list(APPEND options -Og)
else()
  list(APPEND options -O2) # In a Debug build too: GCC cannot compile Highway's AVX-512 without it.
endif()
if(TARRY_SANITIZE STREQUAL thread)
  string(APPEND disabled |HWY_AVX2)
endif()

target_compile_definitions(tarry_cpu PUBLIC "HWY_DISABLED_TARGETS=(${disabled})")
target_compile_options(tarry_cpu PRIVATE ${options})

# The standard headers read differently under these options.
tarry_precompile(tarry_cpu_headers)
target_compile_options(tarry_cpu_headers PRIVATE ${options})
set_target_properties(tarry_cpu PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM tarry_cpu_headers)
