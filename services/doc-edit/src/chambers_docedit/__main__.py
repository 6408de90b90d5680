from chambers_core.serving import run
from chambers_core.tuning import shorten_switch_interval
from chambers_docedit.app import start
from chambers_docedit.settings import DocEditSettings

if __name__ == "__main__":
    shorten_switch_interval()
    run(DocEditSettings, start)
