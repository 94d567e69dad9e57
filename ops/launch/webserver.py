"""The web server's process: uvicorn on the socket that its supervisor has opened."""

import gc
import socket
import sys

import uvicorn

# The GIL switch interval: after each query, a thread waits this long while another renders a table.
SWITCH_SECONDS = 0.001


def main(descriptor: int) -> None:
    listener = socket.socket(fileno=descriptor)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        "config.asgi:application",
        access_log=False,  # URLs contain sign-in tokens and search terms.
        lifespan="off",
        server_header=False,
        timeout_graceful_shutdown=2,
        ws_max_size=1 << 20,
    )
    config.load()
    # Exclude start-up objects from garbage collection; a full pass over them would stall every socket.
    gc.freeze()
    sys.setswitchinterval(SWITCH_SECONDS)
    uvicorn.Server(config).run(sockets=[listener])


if __name__ == "__main__":
    main(int(sys.argv[1]))
