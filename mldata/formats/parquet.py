"""Parquet files: any table, and the self-describing ones that `write` stores."""

from pathlib import Path
from typing import Any, BinaryIO, Unpack

import pyarrow as pa
import pyarrow.parquet as pq

from mldata.dataset import Dataset
from mldata.formats import limits
from mldata.formats.binary import damage_reported
from mldata.formats.contents import Contents
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices
from mldata.formats.tables.arrow import read_arrow


def read_parquet(paths: list[Path], options: ReadOptions, **choices: Unpack[TableChoices]) -> Dataset:
    return read_arrow([load_parquet(path) for path in paths], paths, options, choices)


def load_parquet(path: Path) -> Any:
    with damage_reported(path, "a Parquet file"), Contents.of(path).for_arrow() as source:
        file = pq.ParquetFile(source, page_checksum_verification=True)
        about = file.metadata
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        cells = sum(group.num_rows for group in groups) * about.num_columns
        limits.check_inflated(path, max(8 * cells, sum(group.total_byte_size for group in groups)))
        # Lists and repeated strings take more than the file declares, so they are measured as they come.
        batches, size = [], 0
        for batch in file.iter_batches():
            batches.append(batch)
            limits.check_inflated(path, size := size + batch.get_total_buffer_size())
        table = pa.Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
        return table.replace_schema_metadata(about.metadata)


def write_parquet(dataset: Dataset, stream: BinaryIO) -> None:
    table = dataset.to_arrow()
    with pq.ParquetWriter(
        stream,
        table.schema.remove_metadata(),
        compression="zstd",
        use_dictionary=False,
        write_statistics=False,
        # Arrow's copy of the schema would repeat every name twice more.
        store_schema=False,
        write_page_checksum=True,
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(table.schema.metadata)
