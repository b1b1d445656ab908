# usage: cmake -DFOLDER=DIR -DALLOWED=FOLDER,FOLDER... -DDOES_IO=ON|OFF -P CheckLayer.cmake
cmake_minimum_required(VERSION 3.22)

set(io_headers "<(filesystem|fstream|iostream|cstdio|thread|mutex|random|unistd\\.h|fcntl\\.h|sys/|zmq|spdlog/|SQLiteCpp/)")
string(REPLACE "," ";" allowed "${ALLOWED}")
file(GLOB files ${FOLDER}/*.cpp ${FOLDER}/*.hpp)
list(FILTER files EXCLUDE REGEX "/main\\.cpp$")

foreach(file IN LISTS files)
  file(STRINGS ${file} includes REGEX "^#include ")
  foreach(line IN LISTS includes)
    if(line MATCHES "\"(.+)/[^/]+\"" AND NOT CMAKE_MATCH_1 IN_LIST allowed)
      message(SEND_ERROR "${file}: ${line}: this layer does not stand on ${CMAKE_MATCH_1}; see CMakeLists.txt")
    elseif(NOT DOES_IO AND line MATCHES "${io_headers}")
      message(SEND_ERROR "${file}: ${line}: this layer decides, and does no I/O; return an effect")
    endif()
  endforeach()
endforeach()
