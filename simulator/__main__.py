"""Runs the simulator alone, and prints the settings that point at it."""

import argparse
import sys
import threading
from contextlib import suppress

from simulator.server import Simulator
from simulator.world import LAST_WEEK


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m simulator", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--latency", type=float, default=0.0, help="seconds per paid call")
    parser.add_argument("--week", type=int, default=0, help=f"week of the invented world, 0 to {LAST_WEEK}")
    parser.add_argument("--blemishes", action="store_true", help="let a few asks fail")
    options = parser.parse_args()
    if options.week < 0 or not 0 <= options.latency <= 3600:
        parser.error("--week cannot be negative, and --latency is from 0 to 3600")

    simulator = Simulator(options.port, options.latency)
    simulator.week, simulator.blemishes = options.week, options.blemishes
    try:
        simulator.start()
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on port {options.port}: {error}")
    with simulator, suppress(KeyboardInterrupt):
        print("\n".join(f"{name}={value}" for name, value in simulator.environ().items()), flush=True)
        print("Serving simulated assistants and stores. Ctrl-C stops.", file=sys.stderr)
        threading.Event().wait()


if __name__ == "__main__":
    main()
