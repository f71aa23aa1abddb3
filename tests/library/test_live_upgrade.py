from tests import upgrade


async def test_last_release_keeps_working_through_an_upgrade_that_is_killed_three_times(blank):
    result = await upgrade.run(blank, documents=3000)
    assert upgrade.passed(result), result
