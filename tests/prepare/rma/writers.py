"""Write simulated chips as CEL files and layouts, in each format. The benchmark uses these too."""

import gzip
import io
import struct
import tarfile
import zipfile
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Chip:
    name: str
    columns: int
    rows: int
    probe_sets: dict
    """Name -> probes x 2 cell positions: perfect match, mismatch."""


def make_chip(name="Tiny_A", columns=40, rows=30, sizes=(11,) * 30 + (16, 8, 3, 1) * 4, seed=0):
    pairs = np.random.default_rng(seed).permutation(columns * rows)[: 2 * sum(sizes)].reshape(-1, 2)
    sets = np.split(pairs, np.cumsum(sizes)[:-1])
    return Chip(name, columns, rows, {f"{1000 + i}_at": cells for i, cells in enumerate(sets)})


def scans(chip, count, seed=0):
    """Noise, plus gene x probe affinity x brightness, in quarters, which every format holds."""
    random = np.random.default_rng(seed)
    sizes = [len(cells) for cells in chip.probe_sets.values()]
    perfect = np.concatenate(list(chip.probe_sets.values()))[:, 0]
    genes, affinity = random.normal(6, 2.2, len(sizes)), random.normal(0, 1, len(perfect))
    for _ in range(count):
        logs = np.repeat(genes + random.normal(0, 0.3, len(sizes)), sizes) + affinity
        values = np.abs(random.normal(80, 12, chip.columns * chip.rows))
        values[perfect] += 2 ** random.normal(logs + random.normal(0, 0.3), 0.2)
        yield np.round(np.minimum(values, 65_000) * 4) / 4


def _header(chip):
    return (
        f"Cols={chip.columns}\nRows={chip.rows}\nTotalX={chip.columns}\nTotalY={chip.rows}\n"
        "GridCornerUL=0 0\nGridCornerUR=9 0\nGridCornerLR=9 9\nGridCornerLL=0 9\n"
        f"DatHeader=[0..65534]  scan: 2.0 01/02/03 04:05:06 \x14  \x14 {chip.name}.1sq \x14\n"
        "Algorithm=Percentile\nAlgorithmParameters=Percentile:75\n"
    )


def text_cel(chip, values):
    cells = "".join(
        f"{i % chip.columns:3}\t{i // chip.columns:3}\t{value}\t1.5\t 25\n"
        for i, value in enumerate(values.tolist())
    )
    text = (
        f"[CEL]\nVersion=3\n\n[HEADER]\n{_header(chip)}\n"
        f"[INTENSITY]\nNumberCells={len(values)}\nCellHeader=X\tY\tMEAN\tSTDV\tNPIXELS\n{cells}\n"
        "[MASKS]\nNumberCells=0\nCellHeader=X\tY\n\n"
        "[OUTLIERS]\nNumberCells=2\nCellHeader=X\tY\n1\t2\n3\t4\n\n"
        "[MODIFIED]\nNumberCells=0\nCellHeader=X\tY\tORIGMEAN\n"
    )
    return text.replace("\n", "\r\n").encode()


def binary_cel(chip, values):
    cells = np.zeros(len(values), "<f4, <f4, <i2")
    cells["f0"], cells["f1"], cells["f2"] = values, np.round(values / 7, 1), 25
    texts = (_header(chip).encode(), b"Percentile", b"Percentile:75")
    return (
        struct.pack("<5i", 64, 4, chip.columns, chip.rows, len(values))
        + b"".join(struct.pack("<i", len(text)) + text for text in texts)
        + struct.pack("<4i", 2, 1, 0, 0)
        + cells.tobytes()
        + struct.pack("<2h", 1, 2)
    )


def _integers(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def _sized(data):
    return _integers(len(data)) + data


def _wide(text):
    return _integers(len(text)) + text.encode("utf-16-be")


def command_console_cel(chip, values, kind=b"affymetrix-calvin-intensity"):
    parameters = [
        ("affymetrix-array-type", chip.name.encode("utf-16-be").ljust(200, b"\0"), "text/plain"),
        ("affymetrix-cel-cols", _integers(chip.columns, 0, 0, 0), "text/x-calvin-integer-32"),
        ("affymetrix-cel-rows", _integers(chip.rows, 0, 0, 0), "text/x-calvin-integer-32"),
    ]
    header = _sized(kind) + _sized(b"id") + _wide("") + _wide("en-US") + _integers(len(parameters))
    header += b"".join(_wide(name) + _sized(value) + _wide(t) for name, value, t in parameters)
    header += _integers(0)
    data = b"\x3b\x01" + _integers(1, 10 + len(header)) + header
    group = _wide("Default Group")
    data += _integers(0, len(data) + 12 + len(group), 2) + group
    for name, column in (("Intensity", values), ("StdDev", values / 7)):
        head = _wide(name) + _integers(0, 1) + _wide(name) + b"\x06" + _integers(4, len(column))
        start = len(data) + 8 + len(head)
        data += _integers(start, start + 4 * len(column)) + head + column.astype(">f4").tobytes()
    return data


def _cells(chip, pairs):
    """Atom, x, y, probe base and target base, with the mismatch first as in real files."""
    for atom, (perfect, mismatch) in enumerate(pairs.tolist()):
        target, complement = "ACGT"[atom % 4], "TGCA"[atom % 4]
        for cell, base in ((mismatch, target), (perfect, complement)):
            yield atom, cell % chip.columns, cell // chip.columns, base, target


def text_cdf(chip, unit_type=3):
    text = (
        f"[CDF]\nVersion=GC3.0\n\n[Chip]\nName={chip.name}\nRows={chip.rows}\nCols={chip.columns}\n"
        f"NumberOfUnits={len(chip.probe_sets)}\nNumQCUnits=1\n\n"
        "[QC1]\nType=9\nNumberCells=1\nCellHeader=X\tY\tPROBE\nCell1=0\t0\tN\n"
    )
    for unit, (name, pairs) in enumerate(chip.probe_sets.items()):
        text += (
            f"\n[Unit{unit}]\nName=NONE\nNumCells={pairs.size}\nUnitType={unit_type}\nNumberBlocks=1\n"
            f"\n[Unit{unit}_Block1]\nName={name}\nNumCells={pairs.size}\n"
            "CellHeader=X\tY\tQUAL\tPBASE\tTBASE\tATOM\tREGION\n"
        )
        for number, (atom, x, y, base, target) in enumerate(_cells(chip, pairs), 1):
            text += f"Cell{number}={x}\t{y}\t{name}\t{base}\t{target}\t{atom}\t\n"
    return text.replace("\n", "\r\n").encode()


def binary_cdf(chip, unit_type=1):
    names = [name.encode().ljust(64, b"\0") for name in chip.probe_sets]
    units = [
        struct.pack("<HB4iB", unit_type, 1, len(pairs), 1, pairs.size, 0, 2)
        + struct.pack("<iiBBii", len(pairs), pairs.size, 2, 1, 0, 0)
        + name
        + b"".join(
            struct.pack("<iHHi2s", atom, x, y, 0, (base + target).lower().encode())
            for atom, x, y, base, target in _cells(chip, pairs)
        )
        for name, pairs in zip(names, chip.probe_sets.values(), strict=True)
    ]
    head = struct.pack("<iiHHiii", 67, 1, chip.columns, chip.rows, len(units), 0, 0)
    starts = np.cumsum([len(head) + 68 * len(units), *map(len, units[:-1])])
    return head + b"".join(names) + starts.astype("<i4").tobytes() + b"".join(units)


def package_name(chip):
    return chip.name.lower().replace("_", "").replace("-", "") + "cdf"


def _r_hash(name):
    """The PJW hash, by which R finds a name in an environment."""
    value = 0
    for letter in name.encode():
        value = (value << 4) + letter
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


def rda(chip):
    """Uncompressed, with the two environments that Bioconductor's makecdfenv saves."""
    references, null = {}, _integers(254)

    def text(name):
        return _integers(0x40009) + _sized(name.encode())

    def tag(name):
        if name in references:
            return _integers(0x402, references[name] << 8 | 255)
        references[name] = len(references) + 1
        return _integers(0x402, 1) + text(name)

    def environment(name, bindings, write):
        head = tag(name)
        references[object()] = None
        buckets = [[] for _ in range(len(bindings) // 2 + 1)]
        for key in bindings:
            buckets[_r_hash(key) % len(buckets)].append(key)
        table = b"".join(
            b"".join(tag(key) + write(bindings[key]) for key in keys) + null for keys in buckets
        )
        return head + _integers(4, 0, 242) + null + _integers(19, len(buckets)) + table + null

    def matrix(pairs):
        values = _integers(0x20E, pairs.size) + (pairs.T + 1).astype(">f8").tobytes()
        values += tag("dim") + _integers(13, 2, len(pairs), 2) + tag("dimnames")
        return values + _integers(19, 2) + null + _integers(16, 2) + text("pm") + text("mm") + null

    name, shape = package_name(chip), {"NCOL": chip.columns, "NROW": chip.rows}
    return (
        b"RDX2\nX\n"
        + _integers(2, 0x30102, 0x20300)
        + environment(name, chip.probe_sets, matrix)
        + environment(name[:-3] + "dim", shape, lambda side: struct.pack(">iid", 14, 1, side))
        + null
    )


def tar(files, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def cdf_package(chip):
    name = package_name(chip)
    files = {
        f"{name}/DESCRIPTION": b"",
        f"{name}/data/{name}.rda": gzip.compress(rda(chip), 1, mtime=0),
    }
    return gzip.compress(tar(files), 1, mtime=0)


CEL_WRITERS = (text_cel, binary_cel, command_console_cel)
