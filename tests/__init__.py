import sys

# Where Python is told to write no bytecode, each worker would rewrite every assertion in every run.
sys.dont_write_bytecode = False
