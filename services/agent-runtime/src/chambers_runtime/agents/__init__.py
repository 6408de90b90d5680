"""The agents that ship, a folder each. Nothing lists them: the registry finds each `agent.py`."""
