from chambers_adapters.app import start
from chambers_core.serving import run
from chambers_vfs.kit import AdapterSettings

if __name__ == "__main__":
    run(AdapterSettings, start)
