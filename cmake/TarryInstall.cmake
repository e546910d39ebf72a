# `cmake --install`: the program, the library, the public headers and find_package(Tarry). Nothing
# installed names the prefix, so the tree may be moved.
include(CMakePackageConfigHelpers)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
set_target_properties(tarry_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS tarry_cli)
install(TARGETS tarry EXPORT Tarry)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/ir/include/ ${PROJECT_SOURCE_DIR}/core/include/ TYPE INCLUDE)

# Every dependency is private to the shared library, so the exported target is the whole package.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tarry)
install(EXPORT Tarry NAMESPACE Tarry:: FILE TarryConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(TarryConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TarryConfigVersion.cmake DESTINATION ${package_dir})

include(TarryTorch)

# `cpack` makes an archive of the installed tree, and `cpack -G DEB` a Debian package.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME tarry)
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A lazy tensor library for training on several processes")
  set(CPACK_PACKAGE_CONTACT "The Tarry project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
