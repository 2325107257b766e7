cmake_minimum_required(VERSION 3.16)
project(mscclpp_settings CXX)

find_package(cvarkit REQUIRED)

add_library(transport SHARED transport.cpp)
target_link_libraries(transport PUBLIC cvarkit::cvarkit)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE transport)
