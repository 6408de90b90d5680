import ctypes
import platform
import sys

import uvloop

from chambers_core.serving import run
from chambers_docedit.app import start
from chambers_docedit.settings import DocEditSettings

_M_MXFAST = 1

if __name__ == "__main__":
    # A call needs the GIL many times, and while a thread loads a document would wait 5 ms for each.
    sys.setswitchinterval(0.00005)
    if platform.libc_ver()[0] == "glibc":
        # Its "fast bins" make freeing a long Yjs document, which holds the GIL, take over twice as long.
        ctypes.CDLL(None).mallopt(_M_MXFAST, 0)
    run(DocEditSettings, start, uvloop.run)
