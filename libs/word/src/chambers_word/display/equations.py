"""Writes an equation (ECMA-376 Part 1, 22.1) on one line, as in `(a+b)/2` and `(1+r)^n`."""

import re
from collections.abc import Callable

from chambers_word.markup.wml import Element

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

_OPERAND = re.compile(r"[0-9.,]+|[^\W\d_]+|.|\([^()]*\)")
_ROWS = {M + "oMathPara": "; ", M + "eqArr": "; ", M + "mr": ", "}


def linear_form(element: Element, other: Callable[[Element], str]) -> str:
    """`other` gives the text of an element that is not mathematics, such as a tracked insertion."""
    if not str(element.tag).startswith(M):
        return other(element)
    name = str(element.tag).removeprefix(M)
    if name.endswith("Pr"):
        return ""

    def arguments(tag: str = "*") -> list[str]:
        return [linear_form(each, other) for each in element.iterchildren(tag if tag == "*" else M + tag)]

    def argument(tag: str) -> str:
        return "".join(arguments(tag))

    def setting(tag: str, default: str) -> str:
        found = element.find(f"{M}{name}Pr/{M}{tag}")
        return default if found is None else found.get(M + "val", "")

    def scripts() -> str:
        given = (("_", argument("sub")), ("^", argument("sup")))
        return "".join(sign + _operand(text) for sign, text in given if text)

    match name:
        case "t":
            return element.text or ""
        case "f":
            bar = "¦" if setting("type", "bar") == "noBar" else "/"
            fraction = _operand(argument("num")) + bar + _operand(argument("den"))
            return f"({fraction})" if _touches_operand(element) else fraction
        case "d":
            inside = setting("sepChr", "|").join(arguments("e"))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "sSub" | "sSup" | "sSubSup":
            return _operand(argument("e")) + scripts() + " " * _starts_operand(element.getnext())
        case "sPre":
            return f"{scripts()} {_operand(argument('e'))}"
        case "rad":
            degree = argument("deg")
            return f"√({degree}&{argument('e')})" if degree else f"√({argument('e')})"
        case "nary":
            return f"{setting('chr', '∫')}{scripts()} {_operand(argument('e'))}"
        case "func":
            return f"{argument('fName')} {_operand(argument('e'))}"
        case "limLow" | "limUpp":
            return argument("e") + ("_" if name == "limLow" else "^") + _operand(argument("lim"))
        case "acc":
            return _operand(argument("e")) + setting("chr", "\u0302")
        case "bar" | "groupChr":
            return f"{setting('chr', '¯' if name == 'bar' else '⏟')}({argument('e')})"
        case "m":
            return f"[{'; '.join(arguments('mr'))}]"
        case "phant" if setting("show", "on") in ("0", "off", "false"):
            return ""
    return _ROWS.get(str(element.tag), "").join(filter(None, arguments()))


def _operand(text: str) -> str:
    return text if _OPERAND.fullmatch(text) else f"({text})"


def _touches_operand(fraction: Element) -> bool:
    """Without brackets, two and a half would read as 21/2."""
    return _starts_operand(fraction.getnext()) or _edge(fraction.getprevious())[-1:] not in ("", *"=+-−×(")


def _starts_operand(element: Element | None) -> bool:
    return _edge(element)[:1] not in ("", *"=+-−×*)")


def _edge(element: Element | None) -> str:
    """The text of a neighbouring run. Any other structure counts as an operand."""
    if element is None or str(element.tag).endswith("Pr"):
        return ""
    return (element.findtext(M + "t") or "").strip() if element.tag == M + "r" else "x"
