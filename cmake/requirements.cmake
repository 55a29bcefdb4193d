# SPDX-License-Identifier: GPL-3.0-or-later
# CMake installs no Python packages, so it lists those of pyproject.toml for pip.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
file(READ ${PROJECT_SOURCE_DIR}/pyproject.toml text)
string(REGEX MATCH "\ndependencies = \\[\n(( [^\n]*\n)+)" text "${text}")
string(REGEX REPLACE " *\"([^\"]*)\"," "\\1" text "${CMAKE_MATCH_1}")
include(${CMAKE_CURRENT_LIST_DIR}/numpy_bound.cmake)
file(WRITE ${PROJECT_BINARY_DIR}/requirements.txt "${text}${numpy_bound}\n")
