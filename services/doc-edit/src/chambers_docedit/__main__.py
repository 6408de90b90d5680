import sys

from chambers_core.serving import run
from chambers_docedit.app import start
from chambers_docedit.settings import DocEditSettings

if __name__ == "__main__":
    # A call needs the GIL many times, and while a thread loads a document would wait 5 ms for each.
    sys.setswitchinterval(0.0002)
    run(DocEditSettings, start)
