compute_add_script(arrays-random test_random.py)
