# Other libraries to compare with. Each is optional, and only the benchmark uses it.
