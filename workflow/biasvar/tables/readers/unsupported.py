"""Signatures of formats that cannot be read, so that the error message can name the format."""

# A text file can start with a column called ORC, but no control character follows it.
BINARY_SIGNATURES = {
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[AX][23]\n|X\n\0\0\0",
    "a MATLAB file": rb"MATLAB \d\.\d",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02]",
    "a NumPy file": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an Access database": rb"\0\x01\0\0Standard (?:Jet|ACE)",
    "an ORC file": rb"ORC[\0-\x08\x0b-\x0c\x0e-\x1f]|ORC\n[\0-\x1f]",
    "an Avro file": rb"Obj\x01",
    "an Arrow stream or a Feather file of version 1": rb"\xff{4}|FEA1\0",
    "a PDF document": rb"%PDF-",
    "an RTF document": rb"\{\\rtf",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a tar archive": rb".{257}ustar[\0 ][0 ]",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
}
# These are matched after decoding and after any whitespace.
TEXT_SIGNATURES = {
    "an ARFF file": r"(?:[%#][^\r\n]*\s*)*+(?i:@relation|@attribute)\s",
    "a web page": r"(?i:<!doctype html|<html[ >]|<table[ >])",
    "an XML file": r"<\?xml ",
    "a JSON file with no record for each row": r"\[\s*\[",
    "a Git LFS pointer, not the file itself": r"version https://git-lfs",
}
# Formats that are zip archives, by the name of a member.
ZIP_MEMBERS = {
    "a Word or PowerPoint document": r"(?:word|ppt)/.*\.xml",
    "an Apple Numbers document": r"Index/.*\.iwa",
    "a NumPy file": r".*\.npy",
}
