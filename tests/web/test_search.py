"""Finding documents by name and state."""

from datetime import datetime
from urllib.parse import urlencode

import pytest

from tests.support.api import Api
from thumbnailer.database import DocumentPool
from thumbnailer.library import listing
from thumbnailer.library.catalogue import END, Catalogue
from thumbnailer.library.listing import Filter
from thumbnailer.render import RENDERER_VERSION

BUDGET, RESUME, MINUTES, RUSSIAN, ODD, STROKED, MARKED = NAMES = [
    "2024_Q3-Budget.final.xlsx",
    "Re\u0301sume\u0301 Straße.pdf",  # as macOS writes it
    "第3四半期の予算会議.docx",
    "Бюджет.ods",
    "100% a\\b it's R&D (v:*) !|<->.txt",
    "Łódź, Søren, Đà Nẵng – John’s Œuvre.png",
    "كِتَابُ أَحْمَد שָׁלוֹם.png",
]
FOUND_BY = {
    BUDGET: ["budget", "DGET.F", "q3 BUDGET", " x  q3 ", "_", "4_q", "ｂｕｄｇｅｔ"],
    RESUME: ["résumé", "RESUME", "strasse", "df"],
    MINUTES: ["予算", "議", "四半期の"],
    RUSSIAN: ["бюДЖЕТ"],
    ODD: ["%", "\\", "a\\b", "t'", "it's", "&", "r&d", ":*", "(v:*)", "!|<->"],
    STROKED: ["lodz", "ŁÓDŹ", "soren", "da nang", "john's", "john’s", "oeuvre", "- j"],
    MARKED: ["كتاب", "احمد", "كِتَاب", "שלום"],
    None: ["b_dget", "b%t", "budgets", "budget résumé", "budge.", "\\\\", "''", "x" * 1024],
}
RULES = """CREATE FUNCTION public.can_view(text, text[]) RETURNS SETOF text LANGUAGE sql
    AS 'SELECT document_id FROM thumbnailer.grants WHERE subject = $1 AND document_id = ANY ($2)'"""
MANY = """
    INSERT INTO thumbnailer.documents (id, owner, name, state)
      SELECT n, CASE n %% 2 WHEN 0 THEN 'owner' ELSE 'other' END, 'scan ' || n || '.tif', 'ready'
      FROM generate_series(1, %s) n"""
CURRENT_THUMBNAIL = """INSERT INTO thumbnailer.thumbnails
    VALUES ('20000', 'tag', 1, 1, 1, '', %s::int, now(), 'image') RETURNING etag"""
OWNERS_GRANTS = """INSERT INTO thumbnailer.grants
    SELECT id, owner, position FROM thumbnailer.documents ON CONFLICT DO NOTHING"""


async def names(api, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = (await api("GET", f"/v1/documents?{urlencode(query)}&cursor={cursor}")).data
        found, cursor = found + [each["name"] for each in page["documents"]], page["next"]
    return found


@pytest.mark.parametrize("settings", [{}, {"access": "sql", "access_function": "public.can_view"}])
async def test_words_are_found_in_names_that_may_be_viewed(serve, library, settings):
    library.sql(RULES)
    for name in NAMES:
        library.submit(name, name=name), library.submit(f"hidden {name}", owner="other", name=name)
    api = await serve("--no-worker", **settings)
    for is_buried in False, True:  # among the newest, and then only the index reaches them
        if is_buried:
            library.sql(MANY, 2 * listing.NAMES_TO_READ + 100), library.sql(OWNERS_GRANTS)
        for name, texts in FOUND_BY.items():
            for text in texts:
                assert await names(api, q=text) == ([name] if name else []), text
    assert await names(api, q="scan 77", limit=7) == [
        f"scan {n}.tif" for n in range(4100, 0, -2) if "77" in str(n)
    ]
    assert len(set(await names(api, q="scan", limit=200))) == 2050
    assert await names(api, q="budget", state="queued,failed") == [BUDGET]
    assert await names(api, q="budget", state="ready") == []
    assert await names(api, q=" ", state="pending,queued,processing") == NAMES[::-1]

    for name in *NAMES, "scan 2.tif":
        assert await names(api, name=name) == [name]
    assert await names(api, name="scan 2") == await names(api, name="SCAN 2.tif") == []

    library.submit(BUDGET, name="Forecast.xlsx")
    assert [await names(api, q=word) for word in ("budget", "forecast")] == [[], ["Forecast.xlsx"]]
    document = (await api("GET", "/v1/documents?q=forecast")).data["documents"][0]
    for time in "created_at", "updated_at":
        assert datetime.fromisoformat(document[time]) == library.status(BUDGET)[time]


async def test_search_needs_no_icu(blank, client):
    blank.sql('DROP COLLATION "und-x-icu"')
    await blank.migrate()
    for name in NAMES:
        blank.submit(name, name=name)
    api = Api(await blank.start("serve", "--no-worker"), blank, client)
    for text, name in ("dget.F", BUDGET), ("RÉSUMÉ", RESUME), ("予算", MINUTES):
        assert await names(api, q=text) == [name]


async def test_search_and_pictures_read_few_of_many_rows(library):
    """Whether a word is rare or common, and whenever the plans were made."""
    rows_read = """SELECT sum(seq_tup_read + idx_tup_fetch)::int AS count FROM pg_stat_user_tables
        WHERE schemaname = 'thumbnailer' AND relname IN ('names', 'documents')"""
    library.sql("VACUUM ANALYZE")
    library.submit("a", name=BUDGET), library.submit("b", name=MINUTES)
    async with DocumentPool(library.url, 1) as pool:
        catalogue = Catalogue(pool, None, uses_grants=True)

        async def read_so_far():
            await pool.fetch("SELECT pg_stat_force_next_flush()")
            return (await pool.fetch(rows_read))[0]["count"]

        for _ in range(12):  # by when its plans are kept
            await catalogue.listing("owner", Filter(text="budget"), END, 50)
            await catalogue.thumbnail("owner", "a", None, "")
            await catalogue.thumbnail("owner", "a", 512, "")
        await pool.fetch(f"WITH added AS ({MANY}) SELECT", [30_000])
        # Not in another session, whose reads would be counted whenever it reported them.
        await pool.fetch(f"WITH added AS ({OWNERS_GRANTS}) SELECT")
        await pool.fetch(CURRENT_THUMBNAIL, [RENDERER_VERSION])
        for _ in "before", "after analysis":
            for text, count in ("budget", 1), ("予算", 1), ("absent", 0), ("scan", 50):
                before = await read_so_far()
                rows, _ = await catalogue.listing("owner", Filter(text=text), END, 50)
                assert len(rows) == count
                assert await read_so_far() - before < 1.5 * listing.NAMES_TO_READ, text
            before = await read_so_far()
            for size in None, 512:
                assert await catalogue.thumbnail("owner", "20000", size, "")
            assert await read_so_far() - before == 2
            library.sql("ANALYZE")
        before = await read_so_far()
        assert await catalogue.listing("owner", Filter(["failed"], "scan"), END, 50) == ([], None)
        assert await read_so_far() - before < 1.5 * listing.NAMES_TO_READ
