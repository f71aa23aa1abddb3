from tests import chaos


async def test_short_chaos_run(blank):
    result = await chaos.run(blank, documents=156, rounds=1, seed=1)
    assert result["documents"] == 156 and chaos.passed(result), result
