if(NOT TARRY_EMULATES_CUDA)
  return()
endif()

tarry_stand_in(tarry_stand_in_cudart NAME cudart SOVERSION 13 SYMBOL_VERSION libcudart.so.13)
