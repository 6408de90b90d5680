"""What exists, who works on it, and why a call is allowed or not."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chambers_cli.connection import TokenOption, with_vfs
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, known_as
from chambers_cli.screen import print_json, say, say_columns
from chambers_cli.vfs.verbs import VfsPath
from chambers_core.errors import Invalid, NotFound

if TYPE_CHECKING:
    from chambers_vfs.namespaces import Namespace
    from chambers_vfs.ops import Op

_DONE = {
    "add": "{person} now works on {matter}.",
    "remove": "{person} does not work on {matter} now.",
    "wall": "{person} is walled off from {matter}.",
    "lift-wall": "No wall keeps {person} from {matter} now. That does not assign them to it.",
}


def assign(
    matter: Annotated[str, typer.Argument(help="The matter's id.")],
    person: Annotated[str, typer.Argument(help="The person's id.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take them off the matter.")] = False,
    wall: Annotated[bool, typer.Option("--wall", help="Take them off, behind an ethical wall.")] = False,
    lift_wall: Annotated[bool, typer.Option("--lift-wall", help="Take the wall down.")] = False,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Say who works on a matter. For admins."""
    from chambers_vfs.staffing import Change

    flags = {Change.REMOVE: remove, Change.WALL: wall, Change.LIFT_WALL: lift_wall}
    change, *others = [each for each, chosen in flags.items() if chosen] or [Change.ADD]
    if others:
        raise Invalid("--remove, --wall and --lift-wall exclude each other; give one.")
    with_vfs(data, token, lambda vfs: vfs.assign(matter, person, change))
    if as_json:
        print_json(matter=matter, person=person, change=change)
    else:
        say(_DONE[change].format(person=person, matter=matter))


def catalogue(
    namespace: Annotated[
        str | None, typer.Argument(help="One to show with its guidance and schemas.")
    ] = None,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print the namespaces, and what can be done in each."""
    found = with_vfs(data, token, lambda vfs: vfs.catalogue())
    shown = [each for name, each in found.namespaces.items() if namespace in (None, name)]
    pending = [name for name in found.pending if namespace in (None, name)]
    if namespace and not shown and not pending:
        raise NotFound(f"There is no namespace called {namespace}; leave the name out to see them all.")
    if as_json:
        print_json(namespaces=[asdict(each) for each in shown], pending=pending)
    elif namespace and shown:
        say(_in_full(shown[0]))
    else:
        rows = [(each.name, each.scope, " ".join(each.ops), each.owner) for each in shown]
        waiting = [(name, "", "(its adapter has not answered yet)", "") for name in pending]
        say_columns([("NAMESPACE", "SCOPE", "OPS", "OWNER"), *rows, *waiting])


def explain(
    path: VfsPath,
    op: Annotated[str, typer.Option(help="The op to ask about.")] = "read",
    person: Annotated[str, typer.Option(help="Ask about this colleague. For admins.")] = "",
    run: Annotated[str, typer.Option(help="Ask about this run, by its id in the audit log.")] = "",
    scope: Annotated[
        Literal["matter", "firm", "org", "user", "jurisdiction"] | None,
        typer.Option(help="Ask about an agent with this scope."),
    ] = None,
    scope_ref: Annotated[str, typer.Option(help="That agent's matter or jurisdiction.")] = "",
    allow: Annotated[list[str] | None, typer.Option(help="Its config, such as notes=read,list.")] = None,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Say which rule would allow or deny a call, without making it."""
    from chambers_vfs.ops import Scope

    if (scope_ref or allow) and not scope:
        raise Invalid("--scope-ref and --allow describe an agent; give its --scope too.")
    asked, access = _op(op), dict[str, list["Op"]]()
    for each in allow or ():
        name, _, ops = each.partition("=")
        access.setdefault(name, []).extend(map(_op, ops.split(",")))
    agent_scope = Scope(scope) if scope else None
    with known_as(scope_ref="--scope-ref", run_id="--run"):
        answer = with_vfs(
            data,
            token,
            lambda vfs: vfs.explain(
                asked, path, person=person, run_id=run, scope=agent_scope, scope_ref=scope_ref, access=access
            ),
        )
    if as_json:
        print_json(**dict(answer))
    else:
        say(f"Allowed. {answer.reason}" if answer.allowed else f"Denied ({answer.rule}). {answer.reason}")


def _op(name: str) -> "Op":
    from chambers_vfs.ops import Op

    try:
        return Op(name.strip())
    except ValueError:
        raise Invalid(f"{name!r} is not an op; use one of {', '.join(Op)}.") from None


def _in_full(namespace: "Namespace") -> str:
    parts = [f"{namespace.name}://<{namespace.scope}>, from {namespace.owner}\n{namespace.description}"]
    for op, operation in namespace.ops.items():
        schema = json.dumps(operation.schema, indent=2, ensure_ascii=False) if operation.schema else ""
        parts.append("\n".join(filter(None, (op.upper(), operation.guidance, schema))))
    return "\n\n".join(parts)
