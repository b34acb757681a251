from arena.entrant import Entrant, Limits
from payouts.jobs.schedule import Payouts, plan_jobs
from payouts.judging.probe import plan_probes


def test_a_milestone_is_asked_about_by_its_own_brief_and_known_by_its_own_lines(tmp_path):
    entrants = [Entrant(name="model", model="openai/gpt-5")]
    probes = plan_probes(plan_jobs(Payouts(suites=["checkpoints"]), tmp_path, entrants, Limits(), 1))
    openings = ["Cells and arithmetic", "Text, comparisons", "Copying, and inserting", "Undo, live updates"]
    for probe, own in zip(probes, openings, strict=True):
        assert [opening for opening in openings if opening in probe.prompts[1].text] == [own]
        assert probe.fingerprint.is_recited(probe.fingerprint.recalled(probe.task.solution.decode()))
        assert not any(probe.fingerprint.recalled(each.solution.decode()) for each in probe.task.earlier)
