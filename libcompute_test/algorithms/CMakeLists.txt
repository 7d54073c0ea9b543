file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(algorithms ${sources})
# The files share most of their templates, so one unit takes little longer than each would.
set_target_properties(compute-algorithms-test PROPERTIES UNITY_BUILD ON)
