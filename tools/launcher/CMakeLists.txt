file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# It borrows four files rather than link libtarry, and so starts without loading BLAS.
add_library(tarry_launcher STATIC ${sources}
  ${PROJECT_SOURCE_DIR}/backend/transport/blame.cpp
  ${PROJECT_SOURCE_DIR}/backend/transport/tcp_socket.cpp
  ${PROJECT_SOURCE_DIR}/backend/transport/unix_socket.cpp
  ${PROJECT_SOURCE_DIR}/ir/fail.cpp)
target_link_libraries(tarry_launcher PUBLIC tarry_internal)
