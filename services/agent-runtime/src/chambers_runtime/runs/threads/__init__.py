"""Reading threads, through `AgentService` and as the `threads` namespace."""
