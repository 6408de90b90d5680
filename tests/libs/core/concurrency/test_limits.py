import asyncio
import random

from chambers_core.concurrency.limits import FairSemaphore


async def test_another_firms_job_goes_ahead_of_a_backlog():
    semaphore, begun = FairSemaphore(2), []

    async def job(firm: str) -> None:
        begun.append(firm)
        await asyncio.sleep(0)

    await asyncio.gather(
        *(semaphore.run(firm, lambda firm=firm: job(firm)) for firm in ["busy"] * 50 + ["quiet"])
    )
    assert (begun.index("quiet"), len(begun)) == (2, 51)


async def test_no_slot_is_lost_or_duplicated_when_callers_are_cancelled():
    semaphore, chance, inside = FairSemaphore(4), random.Random(7), []

    async def visit(firm: str) -> None:
        await semaphore.acquire(firm)
        inside.append(firm)
        try:
            assert (len(inside) <= 4, inside.count(firm) <= 3) == (True, True)
            await asyncio.sleep(0)
        finally:
            inside.remove(firm)
            semaphore.release(firm)

    visits = [asyncio.create_task(visit(chance.choice("aaab"))) for _ in range(500)]
    for _ in range(300):
        await asyncio.sleep(0)
        chance.choice(visits).cancel()
        next((each for each in visits if not each.done()), visits[0]).cancel()
    outcomes = await asyncio.gather(*visits, return_exceptions=True)
    assert not any(isinstance(each, Exception) for each in outcomes)
    for firm in "aaab":
        await semaphore.acquire(firm, max_wait=1)
