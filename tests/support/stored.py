"""All that a home holds, to look for words that should be gone."""

import zipfile

from yizhan.db.schema import all_tables


def bytes_in(folder):
    """Of every file, with archives unpacked."""
    found = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        found.append(path.read_bytes())
        if path.suffix == ".zip" and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                found += map(archive.read, archive.namelist())
    return b"".join(found)


async def stored_bytes(world):
    """With every row: PostgreSQL's files are not in the home."""
    rows = await world.store.read(lambda db: [db.all(table.select()) for table in all_tables(db)])
    return str(rows).encode() + bytes_in(world.home.path)
