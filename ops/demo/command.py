"""`auslese demo`: serves, and meanwhile prepares and shows the demo."""

from ops.launch.model import add_model_option
from ops.launch.servers import THREADS, address_parser, keep_serving, serving


def demo(arguments: list[str]) -> None:
    parser = address_parser("demo", "Serve, with a demo tenant, sample documents and one answered request.")
    add_model_option(parser)
    options = parser.parse_args(arguments)
    with serving(options.local_model, address=options, threads=THREADS) as await_start:
        from ops.demo.output import show_demo  # Models can be imported only now.

        await_start()
        show_demo()
        keep_serving()
