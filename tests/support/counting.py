from dataclasses import replace


class Counting:
    """A sandbox that numbers its runs of the tests, in the variable RUN."""

    def __init__(self, sandbox):
        self.sandbox, self.installation, self.runs = sandbox, sandbox.installation, 0

    def start(self, program, spec):
        self.runs += "/checks" in spec.folders
        return self.sandbox.start(
            program, replace(spec, environment={**spec.environment, "RUN": str(self.runs)})
        )
