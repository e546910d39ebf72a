if(NOT TARRY_EMULATES_CUDA)
  return()
endif()

tarry_stand_in(tarry_stand_in_nccl NAME nccl SOVERSION 2)
target_include_directories(tarry_stand_in_nccl SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
target_compile_options(tarry_stand_in_nccl PRIVATE -ffp-contract=off)
