"""Takes cwltool's options and Artel's, and hands over to cwltool."""

import argparse
import os
import signal
import sys
from typing import Any

import cwltool.main
from cwltool.argparser import arg_parser
from cwltool.context import LoadingContext, RuntimeContext
from cwltool.utils import versionstring

from ._executor import PoolExecutor
from ._settings import Settings
from ._tool import make_tool

UNSUPPORTED = 33
INTERRUPTED = 130

# Each would act on this machine, where no job runs.
REFUSED_OPTIONS = (
    "--beta-conda-dependencies",
    "--beta-dependency-resolvers-configuration",
    "--cachedir",
    "--custom-net",
    "--log-dir",
    "--mpi-config-file",
    "--provenance",
    "--user-space-docker-cmd",
)


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def image(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=FILE")
    if not os.path.isfile(path):
        raise argparse.ArgumentTypeError(f"{path} is not a file")
    return name, os.path.realpath(path)


def parse(words: list[str]) -> argparse.Namespace:
    parser: argparse.ArgumentParser = arg_parser()
    parser.prog = "artel-cwl"
    parser.description = "Runs a CWL tool or workflow on an Artel pool."
    group = parser.add_argument_group("Artel")
    group.add_argument("--pool", metavar="FILE", help="The pool's boards and your credential (default: $ARTEL_POOL)")
    group.add_argument("--agents", metavar="N", type=count, help="With no pool, how many agents to start (default: 1)")
    group.add_argument("--cores", metavar="N", type=count, help="The cores of each (default: an even share)")
    group.add_argument("--force", action="store_true", help="Run every job, reusing nothing")
    group.add_argument(
        "--image",
        metavar="NAME=FILE",
        type=image,
        action="append",
        default=[],
        help="Ship this Apptainer image in place of the one of that name; repeat for more",
    )
    options = parser.parse_args(words)
    options.pool = options.pool or os.environ.get("ARTEL_POOL") or None
    if options.pool and (options.agents or options.cores):
        parser.error("--agents and --cores are for a pool on this machine; drop them, or --pool and $ARTEL_POOL")
    if not options.workflow and not options.version and not options.print_supported_versions:
        parser.error("name a CWL document")
    return options


def refused(options: argparse.Namespace) -> list[str]:
    given = [name for name in REFUSED_OPTIONS if getattr(options, name[2:].replace("-", "_"), None)]
    return given + (["--leave-outputs"] if options.move_outputs == "leave" else [])


def run(words: list[str]) -> int:
    options = parse(words)
    if names := refused(options):
        print(f"artel-cwl: not supported: {', '.join(names)}", file=sys.stderr)
        return UNSUPPORTED
    settings = Settings(
        name=os.path.splitext(os.path.basename(options.workflow or ""))[0] or "cwl",
        pool=options.pool and os.path.abspath(options.pool),
        agents=options.agents or 1,
        cores=options.cores,
        shows_logs=not options.quiet,
        reuses=not options.force,
        uses_containers=options.use_container,
        default_image=options.default_container,
        image_files=dict(options.image),
    )
    loading: Any = LoadingContext(vars(options))
    loading.construct_tool_object = make_tool
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status: int = cwltool.main.main(
            argsl=words,
            args=options,
            versionfunc=lambda: f"artel-cwl, on cwltool {versionstring().split()[-1]}",
            executor=PoolExecutor(settings),
            loadingContext=loading,
            runtimeContext=RuntimeContext(vars(options)),
        )
    except KeyboardInterrupt:
        print("artel-cwl: interrupted", file=sys.stderr)
        return INTERRUPTED
    return status
