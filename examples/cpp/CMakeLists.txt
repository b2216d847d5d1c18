cmake_minimum_required(VERSION 4.4)
project(fares LANGUAGES CXX)

find_package(decant 0.1 REQUIRED)

add_executable(fares fares.cc)
target_link_libraries(fares PRIVATE decant::decant)
