from chambers_runtime import define_agent, langfuse_prompt

agent = define_agent(
    slug="blank",
    name="Blank",
    # Without Langfuse, this is prompt.md.
    prompt=langfuse_prompt("blank/system"),
    scope="matter",
    # It can reach nothing else. `chambers vfs catalogue` lists what there is.
    vfs={"notes": ["list", "read"]},
    citations=True,
)
