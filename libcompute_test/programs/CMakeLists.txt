file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(programs ${sources})
