file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(language ${sources})
compute_add_script(cli-eval test_eval.py)
