"""Writes HDF4 data sets with pyhdf."""

from pyhdf.SD import SD, SDC

NUMBERS = {
    "int8": SDC.INT8,
    "uint8": SDC.UINT8,
    "int16": SDC.INT16,
    "uint16": SDC.UINT16,
    "int32": SDC.INT32,
    "uint32": SDC.UINT32,
    "float32": SDC.FLOAT32,
    "float64": SDC.FLOAT64,
}


def write_data_sets(name, compression=None, **arrays):
    file = SD(name, SDC.WRITE | SDC.CREATE)
    file.title = "Soundings"
    for key, values in arrays.items():
        data_set = file.create(key, NUMBERS[values.dtype.name], values.shape)
        if compression:
            data_set.setcompress(*compression)
        data_set.units = "K"
        data_set.valid_range = [0, 400]
        data_set[:] = values
        data_set.endaccess()
    file.end()
    return name
