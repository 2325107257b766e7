# find_package(cvarkit) gives the target cvarkit::cvarkit.
if(NOT TARGET cvarkit::cvarkit)
    get_filename_component(_cvarkit_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
    add_library(cvarkit::cvarkit SHARED IMPORTED)
    set_target_properties(cvarkit::cvarkit PROPERTIES
        IMPORTED_LOCATION "${_cvarkit_prefix}/lib/libcvarkit.so.0"
        IMPORTED_SONAME libcvarkit.so.0
        INTERFACE_INCLUDE_DIRECTORIES "${_cvarkit_prefix}/include")
    # Asking for it in a project that has only C would be an error.
    if(CMAKE_CXX_COMPILER_LOADED)
        set_property(TARGET cvarkit::cvarkit PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
    endif()
    unset(_cvarkit_prefix)
endif()
