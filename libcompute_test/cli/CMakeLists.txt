function(add_program_test name script)
  compute_add_test(${name} "${CMAKE_COMMAND}" -E env "COMPUTE_BIN=$<TARGET_FILE_DIR:compute-program>"
    "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
endfunction()

add_program_test(cli-run test_run.py)
add_program_test(cli-manage test_manage.py)
add_program_test(manual test_manual.py)
add_program_test(examples test_examples.py Examples)
if(TARGET example-clblast)
  add_program_test(example-clblast test_examples.py Clblast)
endif()
