"""PostgreSQL's own programs."""

import os
import subprocess

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from chambers_core.errors import Invalid, Unavailable


def run(program: str, url: str, *arguments: str) -> None:
    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except psycopg.ProgrammingError:
        raise Invalid("The database's URL is malformed; give it as postgresql://user@host/name.") from None
    # Other users can read a command's arguments.
    secret = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
    command = [program, "--no-password", f"--dbname={make_conninfo(**parts)}", *arguments]
    try:
        done = subprocess.run(command, env=os.environ | secret, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise Invalid(f"{program} is not on the PATH; install PostgreSQL's client programs.") from None
    if done.returncode:
        # Later lines may quote a row.
        trouble = done.stderr.partition("\n")[0]
        raise Unavailable(f"Nothing was changed, because of {trouble}; mend that, and try again.")
