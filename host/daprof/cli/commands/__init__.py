"""One module for each command, with `configure(parser)` and `main(arguments)`.

Its docstring is the command's summary. All are imported for every command line, so each imports
what is heavy only in `main`.
"""
