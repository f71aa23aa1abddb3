from tests import chaos


async def test_short_chaos_run(blank):
    result = await chaos.run(blank, documents=150, rounds=1, seed=1)
    assert result["documents"] == 150 and chaos.passed(result), result
