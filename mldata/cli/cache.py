"""`verify` and `cache`: looking after what is stored."""

import sys
from collections import Counter, defaultdict
from typing import Annotated

import typer

from mldata._support.progress import progress_bar
from mldata._support.tables import Table, to_json
from mldata.cli.options import JsonOption, NamesArgument

cache_command = typer.Typer()


def verify_command(
    names: NamesArgument = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Delete damaged files, so that the next use gets them again.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check the cached files against their checksums and fingerprints."""
    from mldata.hub import maintenance

    entries, damaged = maintenance.entries(names or ()), []
    with progress_bar("Verifying", sum(entry.size for entry in entries), in_bytes=True) as advance:
        for entry in entries:
            if not maintenance.is_intact(entry):
                damaged.append(entry)
            advance(entry.size)
    if repair:
        maintenance.delete(entry.path for entry in damaged)
    if as_json:
        listed = [{"path": entry.path, "datasets": entry.datasets} for entry in damaged]
        print(to_json({"checked": len(entries), "damaged": listed}))
    else:
        for entry in damaged:
            users = ", ".join(entry.datasets) or maintenance.UNUSED
            print(f"{'deleted' if repair else 'damaged'}  {users}  {entry.path}")
        print(f"{len(entries)} files checked, {len(damaged)} damaged.")
    if damaged and not repair:
        print("Damaged files are never used. `mldata verify --repair` deletes them.", file=sys.stderr)
        raise typer.Exit(1)


@cache_command.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show what the cache holds, or clear it."""
    if context.invoked_subcommand:
        return
    from mldata.hub import maintenance, settings

    entries = maintenance.entries()
    decoded = maintenance.decoded_names(entries)
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        # A download that several datasets use counts once.
        owner = max(entry.datasets, key=lambda name: name in decoded, default=maintenance.UNUSED)
        sizes[owner]["download" if entry.kind == "download" else "decoded"] += entry.size
    total = sum(entry.size for entry in entries)
    if as_json:
        datasets = {name: {"download": s["download"], "decoded": s["decoded"]} for name, s in sizes.items()}
        print(to_json({"folder": settings.home(), "bytes": total, "datasets": datasets}))
        return
    rows = [[name, size["download"] / 1e6, size["decoded"] / 1e6] for name, size in sorted(sizes.items())]
    if rows:
        print(Table(["dataset", "downloads (MB)", "decoded (MB)"], rows, digits=1), end="\n\n")
    print(f"{total / 1e6:,.1f} MB in {settings.home()}")


@cache_command.command()
def clear(
    names: NamesArgument = None,
    unused: Annotated[bool, typer.Option("--unused", help="Only what no current spec uses.")] = False,
) -> None:
    """Delete datasets from the cache, or everything in it that mldata wrote."""
    from mldata.hub import maintenance

    deleted = maintenance.clear(names or (), unused_only=unused)
    print(f"Deleted {len(deleted)} files, {sum(entry.size for entry in deleted) / 1e6:,.1f} MB.")
