from chambers_core.serving import run
from chambers_docedit.app import DocEditSettings, start

if __name__ == "__main__":
    run(DocEditSettings, start)
