import pytest

# Imported now, because pytester forgets whatever is first imported during a test.
import curiosity.report.figures.png  # noqa: F401
from curiosity.record.storage import read_record


@pytest.fixture
def record_of(project):
    """Run claims through the plugin, and return what it recorded."""

    def run(body, *arguments, folder="out"):
        project.write(body)
        project.run("--claims-report", folder, *arguments)
        return read_record(project.path / folder / "claims.json")

    return run
