"""The benchmarks time every public function and command."""

import inspect
from collections.abc import Mapping
from importlib import import_module

import pytest

from tools.reference import MODULES, commands

for peer in ("iterstrat", "skmultilearn", "torch"):
    pytest.importorskip(peer)
inventory = import_module("benchmarks.bench_inventory")
timed_commands = import_module("benchmarks.inventory.commands")

# Plain records of results, which have no work of their own.
RECORDS = {"Description", "Finding", "FoldQuality"}


def test_every_public_name_has_a_job():
    public = {
        name
        for module in map(import_module, MODULES)
        for name in getattr(module, "__all__", ())
        if callable(thing := getattr(module, name))
        and not (inspect.isclass(thing) and issubclass(thing, Exception | Mapping))
    }
    timed = {name.partition(",")[0] for jobs in inventory.GROUPS.values() for name in jobs}
    assert timed == public - RECORDS


def test_every_command_has_a_job():
    names = {" ".join(words[1:]) for words, _ in commands()} - {"registry"}
    assert names == {*timed_commands.COMMANDS, *timed_commands.NOT_TIMED}
