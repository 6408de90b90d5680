from chambers_core.serving import run
from chambers_vfs.kit import AdapterSettings

from .app import start

if __name__ == "__main__":
    run(AdapterSettings, start)
