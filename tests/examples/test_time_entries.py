from chambers_vfs.conformance import CheckOutcome, on_trial
from time_entries.adapter import start


async def test_it_passes_every_check(tmp_path):
    async with on_trial(start, tmp_path) as trial:
        report = await trial.check()

    assert {result.outcome for result in report.results} == {CheckOutcome.PASSED}, str(report)


async def test_an_entry_is_read_back_with_its_fee_earner(tmp_path):
    async with on_trial(start, tmp_path) as trial:
        lawyer = await trial.visitor("time-entries")
        created = await lawyer.create({"day": "2027-03-04", "minutes": 12, "narrative": "Call with Émile"})

        assert await lawyer.paths("éMILE") == [created.path]
        page = await lawyer.read(created.path)
        assert page.text == "2027-03-04, Conformance Suite, 12 minutes: Call with Émile"
