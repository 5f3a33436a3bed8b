"""The command line. Each command imports what it needs only when it runs, so --help is instant."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from cssam.core.errors import plain_errors

OTHER_OPTIONS = """Other options go to Snakemake, for example:
  -n                  show what would run
  --cores 4           use four cores (default: all)
  --profile slurm     run on a Slurm cluster"""


def main(arguments: Sequence[str] | None = None) -> None:
    parser = build_parser()
    options, others = parser.parse_known_args(arguments)
    try:
        with plain_errors():
            _run(parser, options, others)
    except KeyboardInterrupt:
        sys.exit(130)


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace, others: list[str]) -> None:
    if options.version:
        from importlib.metadata import version

        print(f"cssam {version('cssam')}")
    elif options.command is None:
        parser.print_help()
    elif options.command == "init":
        if others:
            parser.error(f"init takes no option {others[0]}")
        from cssam.cli.init import init
        from cssam.io.atomic import require_writable

        require_writable(options.directory)
        init(options.accession, options.directory, options.geo_mirror, options.platform)
    else:
        from cssam.cli.launch import launch

        launch(options, others)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cssam",
        description="Find genes that differ between groups within a cell type, from bulk samples.",
        epilog=OTHER_OPTIONS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add_command(name: str, purpose: str, runs_workflow: bool = True) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=OTHER_OPTIONS if runs_workflow else None,
            formatter_class=parser.formatter_class,
            allow_abbrev=False,  # or some of Snakemake's options would be taken for ours
        )
        command.add_argument(
            "-d",
            "--directory",
            type=Path,
            default=Path(),
            metavar="DIR",
            help="where the outputs go (default: here)",
        )
        command.add_argument(
            "--geo-mirror",
            metavar="FOLDER_OR_URL",
            help="a copy of GEO's download tree, to use in place of GEO",
        )
        if runs_workflow:
            # Snakemake's own, which the launcher adds to.
            command.add_argument("-C", "--config", nargs="*", default=[], help=argparse.SUPPRESS)
            command.add_argument("--profile", action="append", default=[], help=argparse.SUPPRESS)
        return command

    add_command("demo", "run the whole workflow on simulated studies, with no network")
    paper = add_command("paper", "reproduce the figures of Shen-Orr et al. (2010) from GEO")
    paper.add_argument("--raw", action="store_true", help="start from the CEL files, by RMA")
    init = add_command(
        "init", "describe a GEO series; write config.yaml and samples.tsv to edit", False
    )
    init.add_argument("accession", metavar="GSE", help="a series, such as GSE20300")
    init.add_argument("--platform", metavar="GPL", help="one of the series' platforms")
    run = add_command("run", "analyse the datasets of a config")
    run.add_argument("config_file", metavar="CONFIG", type=Path, help="a YAML file")
    add_command("slides", "reproduce the simulations of Lin et al.'s normal scores")
    return parser
