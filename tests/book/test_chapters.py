"""The chapters' invariants. The course notes need R, so their case is in tests/book/r/."""

import pytest

from tests.book.chapter_checks import CHECKS, run_reduced_studies
from tests.book.helpers import SOURCES


@pytest.fixture(scope="module", params=[source for source in SOURCES if source != "course-notes"])
def results(request):
    return run_reduced_studies(request.param)


@pytest.mark.parametrize("check", CHECKS)
def test_chapter_invariants(results, check):
    check(results)
