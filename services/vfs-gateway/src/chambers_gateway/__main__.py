import uvloop

from chambers_core.serving import run
from chambers_gateway.app import start
from chambers_gateway.settings import GatewaySettings

if __name__ == "__main__":
    run(GatewaySettings, start, uvloop.run)
