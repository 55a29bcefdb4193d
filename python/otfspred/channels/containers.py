"""The arrays of a NumPy, MATLAB or HDF5 file, by name, left on disk where the format allows.

Axes come in the order that the file's author saw. A struct's field is named `s.field`, a cell
`c{1}`, and a member or an attribute of an HDF5 group `group/member`.
"""

import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

#: Bytes from which an array in an `.npz` is mapped. A smaller one is read, and its checksum tested.
MAPPED = 2**26


class Dataset:
    """An HDF5 data set. MATLAB and Octave store theirs transposed, with complex as a compound."""

    def __init__(self, source: Any, transposed: bool) -> None:  # noqa: ANN401
        self._source, self._step = source, -1 if transposed else 1
        self.shape: tuple[int, ...] = source.shape[:: self._step]
        self.chunks: tuple[int, ...] = (source.chunks or ())[:: self._step]
        self.dtype: np.dtype = _joined(np.empty(0, source.dtype)).dtype
        self.transposed = transposed

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        whole = (*box, *[slice(None)] * (len(self.shape) - len(box)))
        values = _joined(np.asarray(self._source[whole[:: self._step]]))
        return values.T if self.transposed else values


Array = np.ndarray | Dataset
Named = Iterator[tuple[str, Array]]


def as_complex(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    values = real.astype(np.result_type(real, imaginary, np.complex64))
    values.imag = imaginary
    return values


def _joined(values: np.ndarray) -> np.ndarray:
    fields = {name.lower(): name for name in values.dtype.names or ()}
    for parts in (("real", "imag"), ("re", "im"), ("r", "i"), ("i", "q")):
        if set(parts) == set(fields):
            return as_complex(*(values[fields[part]] for part in parts))
    return values


def _hdf5(name: str, node: Any, transposed: bool) -> Named:  # noqa: ANN401
    import h5py

    kind = node.attrs.get("MATLAB_class")
    if "OCTAVE_NEW_FORMAT" in node.attrs:
        kind, node = node["type"][()], node["value"]
    kind = kind.decode() if isinstance(kind, bytes) else kind
    transposed = transposed or kind is not None
    prefix = name and name + ("." if transposed else "/")
    if isinstance(node, h5py.Group):
        for key in node:
            if key.startswith("#") or not isinstance(node.get(key, getlink=True), h5py.HardLink):
                continue  # MATLAB's own groups, and links, which may lead to other files
            if kind != "cell":
                yield from _hdf5(prefix + key, node[key], transposed)
            elif key != "dims":
                yield from _hdf5(f"{name}{{{int(key[1:]) + 1}}}", node[key], transposed)
    elif h5py.check_ref_dtype(node.dtype):
        for index, reference in enumerate(node[()].flat, 1):
            yield from _hdf5(f"{name}{{{index}}}", node.file[reference], transposed)
    elif node.shape is None or {"MATLAB_empty", "MATLAB_object_decode"} & set(node.attrs):
        return
    elif kind in ("char", "string", "sq_string"):
        yield name, np.array("".join(map(chr, np.abs(node[()]).flat)))
    else:
        yield name, Dataset(node, transposed)
    if not transposed:
        yield from ((prefix + key, np.asarray(value)) for key, value in node.attrs.items())


def _matlab(name: str, value: object) -> Named:
    if type(value) is not np.ndarray:  # a header, an object, a function or a sparse matrix
        return
    if not value.dtype.hasobject:
        yield name, value
        return
    for index, member in enumerate(value.ravel("F"), 1):
        for field in value.dtype.names or ():
            number = f"{{{index}}}" if value.size > 1 else ""
            yield from _matlab(f"{name}.{field}{number}", member[field])
        if not value.dtype.names:
            yield from _matlab(f"{name}{{{index}}}", member)


def _mapped(path: Path, member: zipfile.ZipInfo) -> np.ndarray:
    with path.open("rb") as stream:
        stream.seek(member.header_offset + 26)  # the lengths of a zip header's last two fields
        stream.seek(sum(struct.unpack("<HH", stream.read(4))), 1)
        np.lib.format.read_magic(stream)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        if dtype.hasobject:
            raise ValueError("a pickle")
        return np.memmap(path, dtype, "r", stream.tell(), shape, "F" if fortran else "C")


def _numpy(path: Path) -> Named:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        yield "h", _joined(loaded)
        return
    with loaded:
        for name, member in zip(loaded.files, loaded.zip.infolist(), strict=True):
            large = member.compress_type == zipfile.ZIP_STORED and member.file_size >= MAPPED
            with suppress(ValueError):  # a pickled note beside the numbers
                yield name, _mapped(path, member) if large else _joined(np.asarray(loaded[name]))


def _named(path: Path) -> Named:
    if path.suffix.lower() in (".npy", ".npz"):
        yield from _numpy(path)
        return
    import h5py
    import scipy.io

    if h5py.is_hdf5(path):
        yield from _hdf5("", h5py.File(path), transposed=False)
    else:
        for name, value in scipy.io.loadmat(path, appendmat=False).items():
            yield from _matlab(name, value)


def open_arrays(path: Path) -> dict[str, Array]:
    path.open("rb").close()  # the system's own message for a file that is missing or barred
    try:
        return dict(_named(path))
    except MemoryError:
        raise ValueError(
            "it does not fit in memory, and its format cannot be read in pieces: "
            "save it with -v7.3, as HDF5, or with numpy.save"
        ) from None
    except Exception as error:  # each library has several kinds for a damaged file
        raise ValueError(
            "it is not a whole .npz, .npy, .mat or HDF5 file of numbers (pickles are never "
            "loaded; in Octave, save with -v7)"
        ) from error
