"""Three workers under faults. The long run: `python -m tests.chaos --documents 5000`."""

import argparse
import asyncio
import json
import random
import signal
import time
from collections import Counter

from tests.support.documents import pdf_of
from tests.support.installation import QUICK, Installation, temporary_cluster
from tests.support.pictures import colour_at, is_near, swatch
from tests.support.processes import eventually

FAULTS = ["kill -9", "SIGSTOP", "SIGTERM", "dropped connections", "database restart"]
HEARTBEAT_TIMEOUT = 2
SETTINGS = QUICK | {
    "heartbeat_interval": 0.5,
    "heartbeat_timeout": HEARTBEAT_TIMEOUT,
    "keep_warm": False,
}
AUDIT = """
    CREATE TABLE publications (id text, version bigint);
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      INSERT INTO public.publications
        SELECT id, version FROM thumbnailer.documents WHERE id = NEW.document_id;
      RETURN NULL;
    END $$;
    CREATE TRIGGER audit AFTER INSERT OR UPDATE ON thumbnailer.thumbnails
      FOR EACH ROW EXECUTE FUNCTION audit()"""
UNFINISHED = (
    "SELECT count(*) FROM pgboss.job WHERE state <= 'active' AND name <> 'thumbnail-cleanup'"
)


def new_content(chance):
    """A file, and the colour that its thumbnail must have, or None if it must fail."""
    colour, kind = tuple(chance.randrange(256) for _ in range(3)), chance.random()
    if kind < 0.05:
        return b"\x89PNG\r\n\x1a\n" + chance.randbytes(9), None
    if kind < 0.25:
        return pdf_of("{} {} {} rg 0 0 200 200 re f".format(*(it / 255 for it in colour))), colour
    return swatch(colour, (600, 400)), colour


async def inflict(fault, library, workers, victim):
    worker = workers[victim]
    if fault == "SIGSTOP":
        worker.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(HEARTBEAT_TIMEOUT + 1)
        worker.process.send_signal(signal.SIGCONT)
    elif fault == "dropped connections":
        library.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE application_name = 'thumbnailer'"
        )
    elif fault == "database restart":
        library.cluster.stop("immediate")
        library.cluster.start()
    else:
        if fault == "kill -9":
            worker.kill()
        else:
            assert await worker.stop() == 0
        workers[victim] = await library.start("worker", **SETTINGS)


async def run(library, documents, rounds, seed):
    chance, expected, inflicted = random.Random(seed), {}, Counter()
    await library.migrate(**SETTINGS)
    library.sql(AUDIT)
    workers = await asyncio.gather(*(library.start("worker", **SETTINGS) for _ in range(3)))
    faults = [fault for _ in range(rounds) for fault in chance.sample(FAULTS, len(FAULTS))]
    for fault in faults:
        wave = documents // len(faults)
        replaced = chance.sample(list(expected)[-wave:], min(len(expected), wave // 10))
        with library.connect() as application:
            for id in [*replaced, *(f"d{len(expected) + n}" for n in range(wave))]:
                content, expected[id] = new_content(chance)
                application.execute(
                    "SELECT thumbnailer.submit(%s, 'owner', 'n', %s)", [id, content]
                )
        await asyncio.sleep(chance.uniform(0.05, 0.4))
        await inflict(fault, library, workers, chance.randrange(3))
        inflicted[fault] += 1
    await eventually(lambda: not library.value(UNFINISHED), timeout=90 + documents)

    rows = library.sql(
        "SELECT id, state, error_code, thumbnailer.thumbnail(id) FROM thumbnailer.status"
    )
    wrong = [row["id"] for row in rows if not _is_right(row, expected[row["id"]])]
    return {
        "documents": len(expected),
        "faults": dict(inflicted),
        "outcomes": dict(Counter(row["error_code"] or row["state"] for row in rows)),
        "jobs attempted more than once": sum(job["retry_count"] > 0 for job in library.jobs()),
        "missing or wrong": len(wrong) + len(expected) - len(rows),
        "published twice": library.value(
            "SELECT count(*) - count(DISTINCT (id, version)) FROM publications"
        ),
        "workers that died unasked": sum(worker.process.poll() is not None for worker in workers),
    }


def _is_right(row, colour):
    if colour is None:
        return (row["state"], row["error_code"], row["thumbnail"]) == ("failed", "corrupt", None)
    return row["state"] == "ready" and is_near(colour_at(row["thumbnail"]), colour, 6)


def passed(result):
    return not any(
        result[it] for it in ("missing or wrong", "published twice", "workers that died unasked")
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=10, help="how often each fault is inflicted")
    parser.add_argument("--seed", type=int, default=1)
    options, start = parser.parse_args(), time.monotonic()
    with temporary_cluster() as cluster:
        library = Installation(cluster)
        try:
            result = await run(library, options.documents, options.rounds, options.seed)
        finally:
            await library.close()
    print(json.dumps(result | {"seconds": round(time.monotonic() - start)}, indent=2))
    return not passed(result)


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))
