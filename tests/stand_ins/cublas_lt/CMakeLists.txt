if(NOT TARRY_EMULATES_CUDA)
  return()
endif()

# The vendor is the one that backend/cpu uses.
get_directory_property(BLA_VENDOR DIRECTORY ${PROJECT_SOURCE_DIR}/backend/cpu DEFINITION BLA_VENDOR)
find_package(BLAS REQUIRED)

tarry_stand_in(tarry_stand_in_cublas_lt NAME cublasLt SOVERSION 13 SYMBOL_VERSION libcublasLt.so.13
  LIBRARIES BLAS::BLAS)
