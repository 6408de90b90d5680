"""The agent runtime. These names are all that an agent's author needs."""

from chambers_runtime.framework.definition import AgentDefinition, define_agent
from chambers_runtime.framework.vfs_config import FIRM_VFS, MATTER_VFS, USER_VFS, VfsConfig, preset
from chambers_runtime.models.scripted import Call, Result, Step, Steps

__all__ = [
    "FIRM_VFS",
    "MATTER_VFS",
    "USER_VFS",
    "AgentDefinition",
    "Call",
    "Result",
    "Step",
    "Steps",
    "VfsConfig",
    "define_agent",
    "preset",
]
