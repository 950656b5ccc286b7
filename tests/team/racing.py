import threading

from django.db import connection

from projects.refusals import Refused


def race(*moves):
    """Starts them at once, each on its own connection. Returns how many were not refused."""
    line, outcomes = threading.Barrier(len(moves)), []

    def run(move):
        line.wait()
        try:
            move()
            outcomes.append(True)
        except Refused:
            outcomes.append(False)
        finally:
            connection.close()

    threads = [threading.Thread(target=run, args=[move]) for move in moves]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(outcomes) == len(moves)
    return sum(outcomes)
