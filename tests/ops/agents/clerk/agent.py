from chambers_runtime import define_agent

agent = define_agent(
    slug="clerk",
    prompt="You open matters and keep their diaries.",
    scope="firm",
    vfs={"matters": ["create", "list"], "files": ["read"], "tasks": ["create"]},
    approval={"tasks": ["create"]},
)
