from pathlib import Path

from chambers_runtime import MATTER_VFS, define_agent

agent = define_agent(
    slug="lawrence",
    name="Lawrence",
    prompt=Path(__file__).with_name("prompt.md"),
    scope="matter",
    vfs=MATTER_VFS,
)
