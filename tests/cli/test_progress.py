import time

from engine.cli.progress import run
from engine.jobs import Progress


def test_a_log_is_not_filled_with_redrawn_bars(capsys):
    def job():
        for done in range(4):
            time.sleep(0.11)
            yield Progress("Counting", done, 3)
        return "counted"

    assert run(job()) == "counted"
    log = capsys.readouterr().err
    assert "3/3" in log and "2/3" not in log
