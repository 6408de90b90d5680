import subprocess
import sys

UNHANDLED_ERRORS = """
import asyncio
from chambers_core.telemetry.logs import configure_logging

async def main():
    loop = asyncio.get_running_loop()
    loop.create_future().set_exception(ValueError("Quillfeather"))
    loop.call_soon(int, "Quillfeather")
    await asyncio.sleep(0)

configure_logging("service", "info")
asyncio.run(main())
"""


def test_an_unhandled_error_is_logged_without_its_text():
    logged = subprocess.run([sys.executable, "-c", UNHANDLED_ERRORS], capture_output=True, text=True).stderr
    assert logged.count('"error": "ValueError"') == 2
    assert "never retrieved" in logged
    assert "Quillfeather" not in logged
