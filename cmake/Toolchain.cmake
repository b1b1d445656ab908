option(ARTEL_TESTS "Build the unit tests" ON)
option(ARTEL_WERROR "Treat warnings as errors" OFF)
set(ARTEL_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them: address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

# Designated initializers leave fields at their defaults on purpose. GCC 12's -Wrestrict misfires inside std::string.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Clang 19 blames us for a deprecated call inside libstdc++ 12's stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
if(ARTEL_WERROR)
  add_compile_options(-Werror)
endif()
if(ARTEL_SANITIZE)
  add_compile_options(-fsanitize=${ARTEL_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${ARTEL_SANITIZE})
endif()
