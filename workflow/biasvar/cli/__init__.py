"""The `biasvar` command. Each subcommand imports what it needs, so that --help is quick."""

from biasvar.cli.commands import main

__all__ = ["main"]
