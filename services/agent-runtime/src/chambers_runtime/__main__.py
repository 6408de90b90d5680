from chambers_core.serving import run
from chambers_runtime.app import start
from chambers_runtime.settings import RuntimeSettings

if __name__ == "__main__":
    run(RuntimeSettings, start)
