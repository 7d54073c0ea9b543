file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(arrays ${sources})
compute_add_script(arrays-random test_random.py)
compute_add_script(cli-arrays test_arrays.py)
