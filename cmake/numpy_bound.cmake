# SPDX-License-Identifier: GPL-3.0-or-later
# What is built with an older pybind11 (GNU Radio, and so our extensions) breaks under numpy 2.
if(pybind11_VERSION VERSION_LESS 2.12)
    set(numpy_bound "numpy<2")
endif()
