"""Copy benchmark output into docs/performance.md: ./run python -m benchmarks.record FILE"""

import re
import sys
from pathlib import Path

PAGE_PATH = Path(__file__).parent.parent / "docs" / "performance.md"
TABLE_PATTERN = re.compile(r"^(\|.*\n)(?:\|.*\n)+", re.MULTILINE)


def replace_tables(page_text, benchmark_output):
    """Return `page_text` with each table replaced by the table in `benchmark_output` with the same header row."""
    new_tables = {table[1]: table[0] for table in TABLE_PATTERN.finditer(benchmark_output)}
    for header in sorted(new_tables.keys() - {table[1] for table in TABLE_PATTERN.finditer(page_text)}):
        print(f"Skipped, because the page has no table that begins with {header}", end="", file=sys.stderr)
    return TABLE_PATTERN.sub(lambda table: new_tables.get(table[1], table[0]), page_text)


if __name__ == "__main__":
    PAGE_PATH.write_text(replace_tables(PAGE_PATH.read_text("utf-8"), Path(sys.argv[1]).read_text("utf-8")), "utf-8")
