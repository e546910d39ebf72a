find_package(nlohmann_json REQUIRED)
# Debian's CMake package for libzip insists on programs that are packaged separately.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip>=1.6)

tarry_part(tarry_core LIBRARIES PkgConfig::libzip nlohmann_json::nlohmann_json)
# Recording copies small structs that it has just written field by field. As vectors, those loads
# would stall until the stores had retired.
target_compile_options(tarry_core PRIVATE -fno-tree-slp-vectorize)
