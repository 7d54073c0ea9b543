file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(cluster ${sources})
set_property(TEST cluster APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread" COMPUTE_DEVICE=0)
