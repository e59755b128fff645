"""One module for each subcommand, with a function `command`.

A group, such as `harness rig serve`, has a dict `COMMANDS` of functions by name instead. Its docstring is its help.
"""
