"""Binary files that gaforge does not read, and how to get a table out of each."""

from gaforge.errors import InputError

_FROM_RDS = (
    "an R object. In R: x <- readRDS(FILE); write.csv(x, 'table.csv'), "
    "or for a phyloseq object write.csv(phyloseq::psmelt(x), 'table.csv')"
)
_FROM_RDA = (
    "an R workspace. In R: x <- get(load(FILE)); write.csv(x, 'table.csv'), "
    "or for a phyloseq object write.csv(phyloseq::psmelt(x), 'table.csv')"
)
_BY_START = {
    (b"X\n\x00\x00\x00", b"A\n2\n1", b"A\n3\n2"): _FROM_RDS,
    (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n"): _FROM_RDA,
    (
        b"\x80\x02",
        b"\x80\x03",
        b"\x80\x04",
        b"\x80\x05",
    ): "a pickle. In Python: pandas.read_pickle(FILE).to_csv('table.csv')",
    (b"ARROW1", b"FEA1"): "a Feather file. In Python: pandas.read_feather(FILE).to_parquet('table.parquet')",
    (b"$FL2", b"$FL3"): "an SPSS file. In R: write.csv(haven::read_sav(FILE), 'table.csv')",
    (b"<stata_dta>",): "a Stata file. In Python: pandas.read_stata(FILE).to_csv('table.csv')",
    (b"\x93NUMPY",): "a NumPy array. In Python: pandas.DataFrame(numpy.load(FILE)).to_csv('table.csv')",
    (b"BAM\x01",): "an alignment. Count its reads first, as with featureCounts -a genes.gtf -o counts.txt FILE",
    (b"\xfd7zXZ\x00",): "packed with xz. Unpack it with: xz -dk FILE",
    (b"BZh91AY",): "packed with bzip2. Unpack it with: bzip2 -dk FILE",
    (b"\x28\xb5\x2f\xfd",): "packed with zstd. Unpack it with: zstd -d FILE",
}
_BY_SUFFIX = {(".rds",): _FROM_RDS, (".rda", ".rdata"): _FROM_RDA}
"""R packs its files in several ways."""
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\x1b"))


def refuse_binary(start: bytes, name: str) -> None:
    is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    is_binary = not is_utf16 and len(start) - len(start.translate(None, _CONTROLS)) > max(2, len(start) / 20)
    found = [advice for suffixes, advice in _BY_SUFFIX.items() if is_binary and name.casefold().endswith(suffixes)]
    found += [advice for starts, advice in _BY_START.items() if start.startswith(starts)]
    if found:
        raise InputError(f"{name} is {found[0].replace('FILE', repr(name))}")
    if is_binary:
        raise InputError(
            f"{name} is a binary file of a kind that gaforge does not read. Export the table as CSV in UTF-8."
        )
