"""`graphsvc-hook`, which gives Claude Code and Codex a memory.

It starts anew for every event, and importing the client would take longer than all its work. So
this package uses only the quicker parts of the standard library.
"""
