from chambers_runtime import define_agent, langfuse_prompt

agent = define_agent(
    slug="blank",
    name="Blank",
    # Without Langfuse, the prompt is read from prompt.md.
    prompt=langfuse_prompt("blank/system"),
    scope="matter",
    # The agent can reach nothing else. `chambers vfs catalogue` lists the namespaces.
    vfs={"notes": ["list", "read"]},
    citations=True,
)
