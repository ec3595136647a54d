import asyncio

from bots.util.waves import WAVE, Waves


def crowd(waves, count, started):
    async def start(number):
        await waves.admit()
        started.append(number)

    return [asyncio.create_task(start(number)) for number in range(count)]


async def test_a_crowd_starts_a_wave_at_a_time_and_in_order():
    started = []
    tasks = crowd(Waves(), 3 * WAVE + 1, started)
    await asyncio.sleep(0)
    assert started == list(range(WAVE))
    await asyncio.gather(*tasks)
    assert started == list(range(3 * WAVE + 1))


async def test_those_who_gave_up_waiting_hold_nobody_up():
    started = []
    tasks = crowd(Waves(), 3 * WAVE, started)
    await asyncio.sleep(0)
    for task in tasks[WAVE:-1]:
        task.cancel()
    await tasks[-1]
    assert started == [*range(WAVE), 3 * WAVE - 1]


async def test_the_waves_come_on_a_loop_that_is_never_idle():
    started = []
    tasks = crowd(Waves(), WAVE + 1, started)
    while not tasks[-1].done():
        await asyncio.sleep(0)
    assert len(started) == WAVE + 1
