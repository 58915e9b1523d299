"""The memory that `export --all` takes for some history, and for ten times as much.

Run `python -m benchmarks.export [--postgres URL]`. It exits with 1 on a miss.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.site import database, missed, report, run

SHORT, LONG = 26, 260  # windows
MOST_GROWTH = 1.3
# Most of a process is Python and Django, which would hide growth. So the export's own allocations are traced
# too, in a second run that has nothing left to import.
MEASURE = """
import json, resource, sys, time, tracemalloc
import django
django.setup()
from django.core.management import call_command
started = time.perf_counter()
call_command("export", "--all", "-o", sys.argv[1])
seconds = time.perf_counter() - started
process = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
tracemalloc.start()
call_command("export", "--all", "-o", sys.argv[1])
print(json.dumps({"process": process, "export": tracemalloc.get_traced_memory()[1], "seconds": seconds}))
"""


def measure(windows: int, postgres: str | None) -> dict[str, float]:
    print(f"Making {windows} windows.", file=sys.stderr)
    with (
        tempfile.TemporaryDirectory(prefix="shortlist-benchmark-") as name,
        database(Path(name), 1, postgres) as env,
    ):
        run(sys.executable, "-m", "benchmarks.site_data", "1", "25", str(windows), str(windows), env=env)
        env["DJANGO_SETTINGS_MODULE"] = "shortlist.settings"
        output = Path(name, "tables")
        figures = json.loads(run(sys.executable, "-c", MEASURE, str(output), env=env).splitlines()[-1])
        if len((output / "windows.csv").read_text("utf-8").splitlines()) != windows + 1:
            sys.exit("The export does not hold every window.")
        size = sum(file.stat().st_size for file in output.iterdir())
    print(f"      {windows} windows: {size / 1e6:.1f} MB in {figures['seconds']:.1f} s")
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make scratch databases")
    postgres = parser.parse_args().postgres
    short, long = measure(SHORT, postgres), measure(LONG, postgres)
    for name, label in (("process", "the process’s peak memory"), ("export", "the export’s own allocations")):
        ratio = long[name] / short[name]
        sizes = f"{long[name] / 1e6:.2f} against {short[name] / 1e6:.2f} MB"
        report(f"ten times the history takes {ratio:.2f} times {label}, {sizes}", ratio <= MOST_GROWTH)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
