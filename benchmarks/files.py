import csv

from fixtures import SAMPLES
from tests.support.processes import ROOT

CORPUS = ROOT.parent / "shared/corpus"
DRIVE = CORPUS.with_name("drive")
REFUSED = ("encrypted", "corrupt", "empty", "unsupported")


def drawable(*extensions, corpus=CORPUS):
    """The corpus's files that have a thumbnail, or else ten of each fixture."""
    if corpus.exists():
        with open(corpus / "manifest.tsv") as manifest:
            rows = list(csv.DictReader(manifest, delimiter="\t"))
        paths = [corpus / row["path"] for row in rows if row["check"] not in REFUSED]
        paths = [path for path in paths if not extensions or path.parent.name != "odd"]
    else:
        paths = sorted(SAMPLES.iterdir()) * 10
    return [path for path in paths if not extensions or path.suffix[1:] in extensions]
