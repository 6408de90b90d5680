"""The framework's tests run this, so that they need none of the agents that ship."""

from chambers_runtime import MATTER_VFS, define_agent

agent = define_agent(slug="assistant", name="Assistant", prompt="You assist.", scope="matter", vfs=MATTER_VFS)
