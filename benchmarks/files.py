import csv

from fixtures import SAMPLES
from tests.support.processes import ROOT

CORPUS = ROOT.parent / "shared/corpus"
REFUSED = ("encrypted", "corrupt", "empty", "unsupported")


def drawable(*extensions):
    """The corpus's files that have a thumbnail, or else ten of each fixture."""
    if CORPUS.exists():
        with open(CORPUS / "manifest.tsv") as manifest:
            rows = list(csv.DictReader(manifest, delimiter="\t"))
        paths = [CORPUS / row["path"] for row in rows if row["check"] not in REFUSED]
        paths = [path for path in paths if not extensions or path.parent.name != "odd"]
    else:
        paths = sorted(SAMPLES.iterdir()) * 10
    return [path for path in paths if not extensions or path.suffix[1:] in extensions]
