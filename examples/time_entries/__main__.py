from chambers_core.serving import run
from chambers_vfs.kit import AdapterSettings
from time_entries.adapter import start

if __name__ == "__main__":
    run(AdapterSettings, start)
