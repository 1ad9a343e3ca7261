"""Serve an exported model over HTTP."""

import argparse
import os

from oos_trainers.errors import InputError
from oos_trainers.serving.options import TOKEN_VARIABLE, ServerOptions


def main() -> None:
    parser = argparse.ArgumentParser("oos-serve", description=__doc__)
    parser.add_argument("folder", help="a folder that `oos-search export` wrote")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
    parser.add_argument(
        "--token",
        default=os.environ.get(TOKEN_VARIABLE),
        help=f"a token that requests then need [{TOKEN_VARIABLE}]",
    )
    parser.add_argument("--log", metavar="F.jsonl", help="append each text and its answer here")
    parser.add_argument("--threads", type=int, metavar="N", help="how many threads compute answers")
    parser.add_argument("--explain", action="store_true", help="let any client see learnt texts")
    parser.add_argument("--teacher", metavar="MODEL", help="ask this language model when not sure")
    parser.add_argument("--teacher-url", metavar="URL", help="its server [OpenAI's]")
    parser.add_argument(
        "--teacher-max-calls", type=int, metavar="N", help="stop asking after N calls"
    )
    parser.add_argument(
        "--teacher-timeout", type=float, metavar="S", help="seconds to wait for it [5]"
    )
    parser.add_argument("--ask-share", type=float, metavar="X", help="ask about this share at most")
    given = vars(parser.parse_args())
    folder, options = given.pop("folder"), ServerOptions(**given)
    if not 0 <= options.port < 2**16 or (options.threads is not None and options.threads < 1):
        parser.error("--port must be from 0 to 65535, and --threads at least 1")

    def ready(url: str) -> None:
        print(f"Serving {folder} at {url}/predict", flush=True)

    try:
        options.apply()
        from oos_trainers.serving.served_model import ServedModel
        from oos_trainers.serving.server import serve

        serve(lambda: ServedModel.of_folder(folder), options, ready)
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")
    except ModuleNotFoundError as error:
        parser.exit(
            2, f"Error: {error.name} is missing. Install oos-trainers with the extra serve.\n"
        )


if __name__ == "__main__":
    main()
