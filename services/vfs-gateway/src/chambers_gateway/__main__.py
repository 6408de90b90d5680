import uvloop

from chambers_core.serving import run
from chambers_gateway.app import start
from chambers_gateway.settings import GatewaySettings

if __name__ == "__main__":
    # uvloop gives the gateway about 15% more reads a second. The other services gain nothing from it.
    run(GatewaySettings, start, uvloop.run)
