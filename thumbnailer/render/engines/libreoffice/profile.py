"""The user profile that each converter starts from: our settings, and convert.bas."""

from pathlib import Path
from xml.sax.saxutils import escape

HERE = Path(__file__).parent
LIBRARY = 'xmlns:library="http://openoffice.org/2000/library"'
FILES = {
    "registrymodifications.xcu": (HERE / "settings.xcu").read_text(),
    "basic/script.xlc": f"""<library:libraries {LIBRARY}>
        <library:library library:name="Standard" library:link="false"/></library:libraries>""",
    "basic/Standard/script.xlb": f"""<library:library {LIBRARY} library:name="Standard">
        <library:element library:name="Converter"/></library:library>""",
    "basic/Standard/Converter.xba": f"""<script:module script:name="Converter"
        xmlns:script="http://openoffice.org/2000/script" script:language="StarBasic"
        >{escape((HERE / "convert.bas").read_text())}</script:module>""",
}


def write_profile(folder: Path) -> None:
    for name, content in FILES.items():
        (path := folder / "user" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
