"""The shipped agents, one to a folder. There is no list of them: the registry finds each `agent.py`."""
